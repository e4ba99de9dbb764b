#pragma once

#include <cstdint>

namespace tokenmill {

/// Some text, and the tokens that it gave with BOS and EOS, before any was cut or removed.
struct TextSize {
  uint64_t bytes = 0;
  uint64_t tokens = 0;

  /// There must be a token.
  [[nodiscard]] double bytes_per_token() const {
    return static_cast<double>(bytes) / static_cast<double>(tokens);
  }

  TextSize& operator+=(const TextSize& other) {
    bytes += other.bytes;
    tokens += other.tokens;
    return *this;
  }
  bool operator==(const TextSize&) const = default;
};

}  // namespace tokenmill
