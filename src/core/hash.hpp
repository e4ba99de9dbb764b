#pragma once

#include <array>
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

/// XXH3-128, for keys that must not collide.
std::array<uint64_t, 2> wide_hash_bytes(std::string_view bytes);

/// SplitMix64's finalizer: a bijection that lets every bit affect every other.
constexpr uint64_t mix_bits(uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EB;
  return x ^ (x >> 31U);
}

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
  /// XXH3-128 of the same bytes.
  [[nodiscard]] std::array<uint64_t, 2> wide_value() const;

  /// For going on in another process.
  [[nodiscard]] std::string_view state() const;
  void set_state(std::string_view state);

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

}  // namespace tokenmill
