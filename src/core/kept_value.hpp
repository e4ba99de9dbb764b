#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace tokenmill {

/// One record's value of a field, as a dataset stores it and as a condition compares it.
struct KeptValue {
  /// Shards store these numbers. `json` is a list, an object, or an integer beyond 64 bits.
  enum class Type : uint8_t { null, boolean, integer, real, string, json, bytes };

  static KeptValue of_integer(int64_t number) {
    return {Type::integer, std::bit_cast<uint64_t>(number)};
  }
  static KeptValue of_real(double number) { return {Type::real, std::bit_cast<uint64_t>(number)}; }

  [[nodiscard]] bool has_bits() const { return type >= Type::boolean && type <= Type::real; }
  [[nodiscard]] bool has_text() const { return type >= Type::string; }
  /// Also true for an integer that is stored as JSON.
  [[nodiscard]] bool is_number() const {
    return type == Type::integer || type == Type::real ||
           (type == Type::json && !text.starts_with('[') && !text.starts_with('{'));
  }
  /// For a message: "a number", "a string".
  [[nodiscard]] std::string_view kind() const;
  /// As Python's json module writes the value. Bytes become a string of hex digits.
  [[nodiscard]] std::string to_json() const;

  bool operator==(const KeptValue&) const = default;

  Type type = Type::null;
  /// 0 or 1, an int64, or a double that is not NaN.
  uint64_t bits = 0;
  /// A view, which the value does not own.
  std::string_view text = {};
};

/// Compares two values for which `is_number` holds. Integers of up to 64 bits, with or without a
/// sign, are not rounded.
std::partial_ordering compare_numbers(const KeptValue& a, const KeptValue& b);

}  // namespace tokenmill
