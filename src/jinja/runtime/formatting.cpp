#include "jinja/runtime/formatting.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "core/float_text.hpp"
#include "core/utf8.hpp"
#include "jinja/runtime/collections.hpp"
#include "jinja/runtime/printing.hpp"
#include "jinja/runtime/strings.hpp"

namespace tokenmill::jinja {
namespace {

// How to write one value, in the terms of Python's format specification.
struct FieldFormat {
  Value fill = Value::of_text(" ");
  char align = 0;
  char sign = 0;
  char grouping = 0;
  char type = 0;
  int width = 0;
  std::optional<int> precision;
};

[[noreturn]] void throw_bad_format(Value pattern) {
  throw RenderError("the format \"{}\" is invalid, does not suit its values or is not implemented",
                    printable(pattern.text().substr(0, 60)));
}

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

// Removes and returns the first character of `text` if it is in `set`.
char take_one_of(std::string_view& text, std::string_view set) {
  if (text.empty() || !is_one_of(text.front(), set)) return 0;
  return static_cast<char>(take_character(text));
}

int take_number(std::string_view& text) {
  int number = 0;
  while (const char digit = take_one_of(text, "0123456789")) {
    number = 10 * number + (digit - '0');
    if (number > 100'000) throw RenderError("a format has a number over 100,000");
  }
  return number;
}

// Without the sign. Unset if the value does not suit the type.
std::optional<std::string> digits_of(Value number, const FieldFormat& format) {
  if (number.is_integer() && (format.type == 0 || is_one_of(format.type, "dxXob"))) {
    const auto bits = static_cast<uint64_t>(number.integer);
    const std::string field{'{', ':', format.type == 0 ? 'd' : format.type, '}'};
    if (format.precision) return {};
    return fmt::format(fmt::runtime(field), number.integer < 0 ? 0 - bits : bits);
  }
  const double size = std::abs(real_of(number));
  if (number.is(Type::real) && format.type == 0 && !format.precision) return python_float(size);
  const int precision = format.precision.value_or(6);
  if (precision > 300) return {};
  if (format.type == '%') return fmt::format("{:.{}f}%", 100 * size, precision);
  if (!is_one_of(format.type, "eEfFgG")) return {};
  return fmt::format(fmt::runtime(std::string("{:.{}") + format.type + '}'), size, precision);
}

// Type::missing if the value does not suit the format.
Value format_value(Runtime& runtime, Value value, FieldFormat format) {
  if (value.is_string()) {
    if ((format.type != 0 && format.type != 's') || format.align == '=') return {};
    if (format.precision) {
      value =
          substring(runtime, value, 0, place_of_index(runtime, value.text(), *format.precision));
    }
    if (format.align == 0) format.align = '<';
  } else {
    std::optional<std::string> digits = digits_of(value, format);
    if (!digits ||
        (format.grouping != 0 && (format.align == '=' || is_one_of(format.type, "xXob")))) {
      return {};
    }
    size_t whole = std::min(digits->find_first_not_of("0123456789"), digits->size());
    while (format.grouping != 0 && whole > 3) digits->insert(whole -= 3, 1, format.grouping);
    std::string text;
    if (std::signbit(real_of(value))) {
      text = "-";
    } else if (is_one_of(format.sign, "+ ")) {
      text = format.sign;
    }
    while (format.align == '=' && std::ssize(text) + std::ssize(*digits) < format.width) {
      text += format.fill.text();
    }
    value = runtime.arena.keep(text + *digits, value.origin);
  }
  if (format.align == '^') {
    // Unlike str.center, this puts the odd character on the right.
    const auto length = static_cast<int64_t>(character_count(runtime, value.text()));
    value = pad(runtime, value, (format.width + length) / 2, format.fill, Side::left);
  }
  return pad(runtime, value, format.width, format.fill,
             is_one_of(format.align, "<^") ? Side::right : Side::left);
}

FieldFormat take_percent_format(std::string_view& rest) {
  FieldFormat format;
  format.align = '>';
  while (const char flag = take_one_of(rest, "-+ 0")) {
    if (flag == '-') format.align = '<';
    if (flag == '0' && format.align == '>') format.align = '=';
    if (flag == '+' || (flag == ' ' && format.sign == 0)) format.sign = flag;
  }
  format.width = take_number(rest);
  if (take_one_of(rest, ".") != 0) format.precision = take_number(rest);
  format.type = take_one_of(rest, "srdiuxXoeEfFgG");
  if (format.align == '=' && is_one_of(format.type, "sr")) format.align = '>';
  if (format.align == '=') format.fill = Value::of_text("0");
  return format;
}

Value percent_field(Runtime& runtime, Value value, FieldFormat format, bool escapes) {
  if (is_one_of(format.type, "sr")) {
    value = format.type == 's' ? to_string(runtime, value) : to_repr(runtime, value);
    format.type = 's';
    return format_value(runtime, escapes ? escape(runtime, value) : value, format);
  }
  if (!value.is_number() || format.type == 0) return {};
  if (is_one_of(format.type, "diu")) {
    format.type = 'd';
    if (value.is(Type::real) && std::abs(value.real) < 9e18) {
      value = Value::of_integer(static_cast<int64_t>(value.real), value.origin);
    }
  }
  return format_value(runtime, value, format);
}

// `spec` is what follows the colon of a field.
Value braces_field(Runtime& runtime, Value value, std::string_view spec, Origin origin) {
  if (spec.empty()) return to_string(runtime, value);
  if (!value.is_string() && !value.is_number()) return {};
  FieldFormat format;
  const size_t first = character_length(spec.front());
  const bool has_fill = spec.size() > first && is_one_of(spec[first], "<>^=");
  if (has_fill) {
    format.fill = Value::of_text(spec.substr(0, first), origin);
    spec.remove_prefix(first);
  }
  format.align = take_one_of(spec, "<>^=");
  format.sign = take_one_of(spec, "+- ");
  if (take_one_of(spec, "0") != 0) {
    if (!has_fill) format.fill = Value::of_text("0");
    if (format.align == 0 && !value.is_string()) format.align = '=';
  }
  format.width = take_number(spec);
  format.grouping = take_one_of(spec, ",_");
  if (take_one_of(spec, ".") != 0) format.precision = take_number(spec);
  format.type = take_one_of(spec, "sdxXobeEfFgG%");
  const bool is_wide_zero_fill = format.align == '=' && format.fill.size > 1;
  return spec.empty() && !is_wide_zero_fill ? format_value(runtime, value, format) : Value();
}

// `name` is like "", "0", "key", "0[key]" or "key.member". Type::missing if nothing has that name.
Value braces_argument(Runtime& runtime, std::string_view name, const Arguments& arguments,
                      size_t& next) {
  const auto take_key = [&] {
    if (!name.empty() && is_ascii_digit(name.front())) return Value::of_integer(take_number(name));
    const std::string_view key = name.substr(0, name.find_first_of(".[]"));
    name.remove_prefix(key.size());
    return Value::of_text(key);
  };
  const Value first = take_key();
  Value value;
  if (first.is_string() && first.size > 0) {
    runtime.step(arguments.named.size());
    for (const Member& member : arguments.named) {
      if (member.key.text() == first.text()) value = member.value;
    }
  } else if (const size_t index = first.is_string() ? next++ : first.integer;
             index < arguments.positional.size()) {
    value = arguments.positional[index];
  }
  while (value.is_given() && !name.empty()) {
    const char opening = take_one_of(name, ".[");
    const Value item = find_item(runtime, value, take_key());
    if (opening == 0 || (opening == '[' && take_one_of(name, "]") == 0)) return {};
    value = item.is_given() ? item : Value::undefined();
  }
  return value;
}

}  // namespace

Value format_percent(Runtime& runtime, Value pattern, Value values) {
  const std::string_view text = pattern.text();
  std::span<const Value> left = values.is(Type::tuple) ? values.items() : std::span(&values, 1);
  const TextStack::Mark mark = runtime.out.mark();
  size_t done = 0;
  for (size_t at = 0; (at = text.find('%', done)) != std::string_view::npos;) {
    runtime.step(16);
    std::string_view rest = text.substr(at + 1);
    const bool is_literal = take_one_of(rest, "%") != 0;
    runtime.out.append(pattern, done, is_literal ? at + 1 : at);
    if (!is_literal) {
      Value value;
      if (const size_t close = rest.starts_with('(') ? rest.find(')') : 0; close > 0) {
        if (close == std::string_view::npos) throw_bad_format(pattern);
        value = find_item(runtime, values, Value::of_text(rest.substr(1, close - 1)));
        rest.remove_prefix(close + 1);
      } else if (!left.empty()) {
        value = left.front();
        left = left.subspan(1);
      }
      const FieldFormat format = take_percent_format(rest);
      if (value.is_given()) value = percent_field(runtime, value, format, pattern.is_marked);
      if (!value.is_given()) throw_bad_format(pattern);
      runtime.out.append(value);
    }
    done = text.size() - rest.size();
  }
  // Python lets anything with keys or indexes go unused.
  const bool may_be_unused =
      values.is(Type::dict) || values.is(Type::list) || values.is(Type::undefined);
  if (!left.empty() && !may_be_unused) throw_bad_format(pattern);
  runtime.out.append(pattern, done, text.size());
  return runtime.out.take(mark).marked(pattern.is_marked);
}

Value format_braces(Runtime& runtime, Value pattern, const Arguments& arguments) {
  const std::string_view text = pattern.text();
  runtime.step(text.size());
  const TextStack::Mark mark = runtime.out.mark();
  size_t done = 0;
  size_t next = 0;
  for (size_t at = 0; (at = text.find_first_of("{}", done)) != std::string_view::npos;) {
    runtime.step(16);
    if (at + 1 < text.size() && text[at + 1] == text[at]) {
      runtime.out.append(pattern, done, at + 1);
      done = at + 2;
      continue;
    }
    const size_t close = text.find('}', at);
    if (close == at || close == std::string_view::npos) throw_bad_format(pattern);
    runtime.out.append(pattern, done, at);
    std::string_view field = text.substr(at + 1, close - at - 1);
    const std::string_view name = field.substr(0, field.find_first_of("!:"));
    field.remove_prefix(name.size());
    Value value = braces_argument(runtime, name, arguments, next);
    if (value.is_given() && take_one_of(field, "!") != 0) {
      const char conversion = take_one_of(field, "rs");
      if (conversion == 0) throw_bad_format(pattern);
      value = conversion == 'r' ? to_repr(runtime, value) : to_string(runtime, value);
    }
    if (!value.is_given() || (!field.empty() && take_one_of(field, ":") == 0)) {
      throw_bad_format(pattern);
    }
    value = braces_field(runtime, value, field, origin_at(pattern, at + name.size() + 2));
    if (!value.is_given()) throw_bad_format(pattern);
    runtime.out.append(pattern.is_marked ? escape(runtime, value) : value);
    done = close + 1;
  }
  runtime.out.append(pattern, done, text.size());
  return runtime.out.take(mark).marked(pattern.is_marked);
}

}  // namespace tokenmill::jinja
