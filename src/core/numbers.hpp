#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/error.hpp"

namespace tokenmill {

inline constexpr uint64_t kKiB = 1024;
inline constexpr uint64_t kMiB = 1024 * kKiB;
inline constexpr uint64_t kGiB = 1024 * kMiB;

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

constexpr uint64_t round_up(uint64_t value, uint64_t step) { return divide_up(value, step) * step; }

/// `a - b`, or zero if that would be negative.
constexpr uint64_t saturating_sub(uint64_t a, uint64_t b) { return a > b ? a - b : 0; }

/// `value * numerator / denominator`, rounded down, with no overflow in between.
constexpr uint64_t scale(uint64_t value, uint64_t numerator, uint64_t denominator) {
  return static_cast<uint64_t>(__uint128_t{value} * numerator / denominator);
}

/// The order 0, 1/2, 1/4, 3/4, 1/8 ... of `count` things, a power of two. Wherever it is broken
/// off, it has been all over them.
constexpr uint64_t spread(uint64_t step, uint64_t count) {
  uint64_t reversed = 0;
  for (; count > 1; count /= 2, step /= 2) reversed = reversed * 2 + step % 2;
  return reversed;
}

/// A cast that throws if it would change the value.
template <std::integral To, std::integral From>
To narrow(From value) {
  if (!std::in_range<To>(value)) throw Error("{} does not fit in {} bytes", value, sizeof(To));
  return static_cast<To>(value);
}

/// Reads decimal digits and nothing else.
std::optional<uint64_t> parse_count(std::string_view text);

/// Reads "4096", "512M", "1.5G" or "2GiB". K, M, G and T are powers of 1,024.
std::optional<uint64_t> parse_size(std::string_view text);

/// "512 B", "1.5 GiB".
std::string format_size(uint64_t bytes);

/// "1,234,567".
std::string format_count(uint64_t count);

/// "1 shard", "2,048 shards".
std::string format_count(uint64_t count, std::string_view noun);

/// "0.4 s", "3 min 20 s", "2 h 5 min".
std::string format_duration(double seconds);

}  // namespace tokenmill
