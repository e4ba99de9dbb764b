#include "core/kept_value.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>

#include "core/float_text.hpp"
#include "core/utf8.hpp"

namespace tokenmill {
namespace {

// On x86-64 and arm64, a long double holds every 64-bit integer and every double.
long double widened_number(const KeptValue& value) {
  if (value.type == KeptValue::Type::integer) return std::bit_cast<int64_t>(value.bits);
  if (value.type == KeptValue::Type::real) return std::bit_cast<double>(value.bits);
  return std::strtold(std::string(value.text).c_str(), nullptr);
}

}  // namespace

std::string_view KeptValue::kind() const {
  if (is_number()) return "a number";
  if (type == Type::json) return text.starts_with('[') ? "a list" : "an object";
  if (type == Type::string) return "a string";
  if (type == Type::boolean) return "a boolean";
  return type == Type::bytes ? "binary" : "null";
}

std::string KeptValue::to_json() const {
  if (type == Type::null) return "null";
  if (type == Type::boolean) return bits != 0 ? "true" : "false";
  if (type == Type::integer) return std::to_string(std::bit_cast<int64_t>(bits));
  if (type == Type::json) return std::string(text);
  if (type == Type::real) {
    const auto number = std::bit_cast<double>(bits);
    if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
    return python_float(number);
  }
  std::string json;
  if (type == Type::string) {
    append_json_string(text, JsonEscapes::python, json);
    return json;
  }
  for (const char byte : text) json += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return '"' + json + '"';
}

std::partial_ordering compare_numbers(const KeptValue& a, const KeptValue& b) {
  if (a.type == KeptValue::Type::json && b.type == a.type) {
    // Two long integers: the one with more digits is further from zero.
    const bool is_negative = a.text.starts_with('-');
    const std::pair left(a.text.size(), a.text);
    const std::pair right(b.text.size(), b.text);
    if (is_negative == b.text.starts_with('-'))
      return is_negative ? right <=> left : left <=> right;
  }
  return widened_number(a) <=> widened_number(b);
}

}  // namespace tokenmill
