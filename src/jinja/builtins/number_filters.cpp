#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string>

#include "core/utf8.hpp"
#include "jinja/builtins/builtins.hpp"
#include "jinja/runtime/characters.hpp"
#include "jinja/runtime/operators.hpp"

namespace tokenmill::jinja {
namespace {

// A number's text without what Python allows around and between its digits.
std::string bare_number(Runtime& runtime, Value string) {
  runtime.step(string.size);
  std::string_view text = without_trailing_space(without_leading_space(string.text()));
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string bare;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_between_digits =
        i > 0 && i + 1 < text.size() && is_ascii_digit(text[i - 1]) && is_ascii_digit(text[i + 1]);
    if (text[i] != '_' || !is_between_digits) bare += text[i];
  }
  return bare;
}

// Python's float(value). Unset where that fails.
std::optional<double> as_real(Runtime& runtime, Value value) {
  if (value.is_number() || value.is(Type::undefined)) return real_of(value);
  if (!value.is_string()) return {};
  const std::string text = bare_number(runtime, value);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return {};
  return error == std::errc() ? number : std::strtod(text.c_str(), nullptr);
}

Value filter_float(Runtime& runtime, Value self, const Arguments& arguments) {
  const Value fallback = arguments.bind({"default"})[0];
  if (const auto number = as_real(runtime, self)) return Value::of_real(*number, origin_at(self));
  return fallback.is_given() ? fallback : Value::of_real(0);
}

Value filter_int(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [fallback, given_base] = arguments.bind({"default", "base"});
  if (self.is(Type::big_integer)) return self;
  if (self.is_integer()) return Value::of_integer(self.integer, self.origin);
  if (const int64_t base = integer_or(given_base, 10); self.is_string() && base > 1 && base <= 36) {
    std::string text = lowercase_ascii(bare_number(runtime, self));
    if ((base == 16 && text.starts_with("0x")) || (base == 8 && text.starts_with("0o")) ||
        (base == 2 && text.starts_with("0b"))) {
      text.erase(0, 2);
    }
    int64_t number = 0;
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.c_str(), last, number, static_cast<int>(base));
    if (error == std::errc() && end == last) return Value::of_integer(number, origin_at(self));
  }
  const std::optional<double> number = as_real(runtime, self);
  if (!number || !std::isfinite(*number)) {
    return fallback.is_given() ? fallback : Value::of_integer(0);
  }
  if (std::abs(*number) > 9e18) throw RenderError("integers beyond 64 bits are not implemented");
  return Value::of_integer(static_cast<int64_t>(*number), origin_at(self));
}

Value filter_abs(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  const Value sign = Value::of_integer(std::signbit(real_of(self)) ? -1 : 1);
  return calculate(runtime, Operator::multiply, self, sign);
}

Value filter_round(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [given_precision, given_method] = arguments.bind({"precision", "method"});
  const int64_t precision = integer_or(given_precision, 0);
  const std::string_view method =
      given_method.is_given() ? expect_string(given_method).text() : "common";
  const double number = real_of(self);
  if (precision < 0 || precision > 18) {
    throw RenderError("rounding to {} digits is not implemented", precision);
  }
  if (method == "common") {
    if (!self.is(Type::real)) return filter_int(runtime, self, {});
    // Like Python, this rounds the exact decimal value.
    runtime.step(64);
    const std::string digits = fmt::format("{:.{}f}", number, precision);
    return Value::of_real(std::strtod(digits.c_str(), nullptr), self.origin);
  }
  if (method != "ceil" && method != "floor") {
    throw RenderError("round's method must be common, ceil or floor");
  }
  const double scale = std::pow(10.0, static_cast<double>(precision));
  const double whole = method == "ceil" ? std::ceil(number * scale) : std::floor(number * scale);
  return Value::of_real(whole == 0 ? 0 : whole / scale, self.origin);
}

constexpr auto kNumberFilters = std::to_array<Builtin>({
    {"abs", filter_abs},
    {"float", filter_float},
    {"int", filter_int},
    {"round", filter_round},
});

}  // namespace

std::span<const Builtin> number_filters() { return kNumberFilters; }

}  // namespace tokenmill::jinja
