#include "jinja/runtime/runtime.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/utf8.hpp"

namespace tokenmill::jinja {

void Runtime::throw_out_of_steps() { throw LimitError("it takes too many steps"); }

void Arguments::bind_into(std::span<const std::string_view> names, size_t required,
                          std::span<Value> bound) const {
  if (positional.size() > names.size()) {
    throw RenderError("a call has {} arguments, and at most {} are taken", positional.size(),
                      names.size());
  }
  std::ranges::copy(positional, bound.begin());
  for (const auto& [key, value] : named) {
    const auto at = static_cast<size_t>(std::ranges::find(names, key.text()) - names.begin());
    if (at == names.size() || bound[at].is_given()) {
      throw RenderError("a call has the unexpected argument \"{}\"", printable(key.text()));
    }
    bound[at] = value;
  }
  for (size_t i = 0; i < required; ++i) {
    if (!bound[i].is_given()) throw RenderError("a call lacks the argument \"{}\"", names[i]);
  }
}

std::string_view type_name(Value value) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"nothing",   "Undefined",          "None",        "bool",       "int",
       "float",     "int beyond 64 bits", "str",         "list",       "tuple",
       "range",     "dict_keys",          "dict_values", "dict_items", "dict",
       "generator", "Namespace",          "LoopContext", "Macro",      "function"});
  return kNames.at(static_cast<size_t>(value.type));
}

void throw_wrong_type(Value value, std::string_view complaint) {
  if (!value.is(Type::undefined)) {
    throw RenderError("a value of type {} {}", type_name(value), complaint);
  }
  if (value.size == 0) throw RenderError("a value is undefined");
  throw RenderError("\"{}\" is undefined", printable(value.text().substr(0, 60)));
}

int64_t integer_of(Value value) {
  if (value.is(Type::big_integer)) throw RenderError("integers beyond 64 bits are not implemented");
  if (!value.is_integer()) throw_wrong_type(value, "is used as an integer");
  return value.integer;
}

int64_t integer_or(Value value, int64_t fallback) {
  return value.is_set() ? integer_of(value) : fallback;
}

double real_of(Value value) {
  if (value.is_integer()) return static_cast<double>(value.integer);
  if (value.is(Type::real)) return value.real;
  if (!value.is(Type::big_integer)) throw_wrong_type(value, "is used as a number");
  const std::string_view digits = value.text().substr(0, 400);
  double number = digits.starts_with('-') ? -HUGE_VAL : HUGE_VAL;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

Value expect_string(Value value) {
  if (!value.is_string()) throw_wrong_type(value, "is used as a string");
  return value;
}

}  // namespace tokenmill::jinja
