#pragma once

#include <cstdint>
#include <string_view>

#include "tokenmill/core/token_sink.hpp"

namespace tokenmill {

/// Text in, ids out. An encoder holds scratch space and caches, so each thread needs its own.
class Encoder {
 public:
  /// What an encoder takes beside its word cache and `memory_for`.
  static constexpr uint64_t kFixedMemory = uint64_t{1} << 20U;

  Encoder() = default;
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  virtual ~Encoder() = default;

  /// Appends the ids of `text`, which must be valid UTF-8, with no BOS or EOS. Returns how many
  /// of them are the unknown token.
  virtual uint64_t encode(std::string_view text, TokenSink& sink) = 0;

  /// The most memory that encoding `text` takes.
  [[nodiscard]] virtual uint64_t memory_for(std::string_view text) const = 0;
};

}  // namespace tokenmill
