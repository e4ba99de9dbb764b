#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace tokenmill {

/// The bytes of an array, as they lie in memory.
template <class T>
std::string_view bytes_of(std::span<T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

/// XXH3-64, the one hash of the dataset format.
uint64_t hash_bytes(std::string_view bytes);

/// Sixteen hex digits.
std::string format_hash(uint64_t hash);
std::optional<uint64_t> parse_hash(std::string_view digits);

/// hash_bytes of bytes that come in pieces.
class Hasher {
 public:
  Hasher();
  void reset();
  void add(std::string_view bytes);
  [[nodiscard]] uint64_t value() const;

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

}  // namespace tokenmill
