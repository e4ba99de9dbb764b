#include "curate/dedup/priority.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace tokenmill {
namespace {

// Among numbers, a string such as "NA" stands for a missing value.
enum PriorityClass : uint8_t { kNoValue, kStringValue, kNumberValue };

constexpr uint64_t kSignBit = uint64_t{1} << 63U;

// Unsigned order is then the order of the numbers.
uint64_t ordered_bits(double number) {
  const auto bits = std::bit_cast<uint64_t>(number == 0 ? 0.0 : number);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

// A double has too few digits for some integers, so the next word has what it leaves over.
Priority rank_of_number(double number, int64_t remainder = 0) {
  if (std::isnan(number)) return {};
  return {uint64_t{kNumberValue} << 56U, ordered_bits(number),
          static_cast<uint64_t>(remainder) ^ kSignBit};
}

Priority rank_of_string(std::string_view text) {
  Priority rank{kStringValue};
  for (size_t i = 1; i < sizeof(Priority); ++i) {
    uint64_t& word = rank[i / sizeof(uint64_t)];
    word = word << 8U | (i <= text.size() ? static_cast<uint8_t>(text[i - 1]) : 0U);
  }
  return rank;
}

// The highest is the most preferred.
std::optional<Priority> rank_of(const KeptValue& value) {
  using Type = KeptValue::Type;
  if (value.type == Type::null) return Priority{kNoValue};
  if (value.type == Type::string) return rank_of_string(value.text);
  if (value.type == Type::real) return rank_of_number(std::bit_cast<double>(value.bits));
  if (value.type == Type::integer || value.type == Type::boolean) {
    const auto integer = std::bit_cast<int64_t>(value.bits);
    const auto rounded = static_cast<double>(integer);
    __extension__ const auto remainder = integer - static_cast<__int128>(rounded);
    return rank_of_number(rounded, static_cast<int64_t>(remainder));
  }
  if (!value.is_number()) return {};
  return rank_of_number(std::strtod(std::string(value.text).c_str(), nullptr));
}

}  // namespace

std::optional<Priority> priority_of(const KeptValue& value) {
  std::optional<Priority> priority = rank_of(value);
  if (!priority) return {};
  for (uint64_t& word : *priority) word = ~word;
  return priority;
}

Priority PriorityReader::next() {
  const KeptValue value = column_.next();
  if (const std::optional<Priority> priority = priority_of(value)) return *priority;
  throw Error(
      "the kept field \"{}\" holds {}, which has no order; give --prefer a field with numbers or "
      "strings",
      field_, value.kind());
}

}  // namespace tokenmill
