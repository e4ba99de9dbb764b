#include "jinja/runtime/printing.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/float_text.hpp"
#include "core/utf8.hpp"
#include "jinja/runtime/characters.hpp"
#include "jinja/runtime/collections.hpp"
#include "jinja/runtime/operators.hpp"

namespace tokenmill::jinja {
namespace {

// `escape_of(c)` is empty for a character that stays. It is not asked about plain ASCII.
template <class Escape>
void write_quoted(Runtime& runtime, Value string, char quote, Escape escape_of) {
  const std::string_view text = string.text();
  runtime.step(text.size() / 4);
  runtime.out.append({&quote, 1}, origin_at(string));
  size_t done = 0;
  for (size_t at = 0; at < text.size();) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte >= ' ' && byte < 0x7F && text[at] != quote && byte != '\\') {
      ++at;
      continue;
    }
    std::string_view rest = text.substr(at);
    const std::string escaped = escape_of(take_character(rest));
    const size_t next = text.size() - rest.size();
    if (!escaped.empty()) {
      runtime.out.append(string, std::exchange(done, next), at);
      runtime.out.append(escaped, origin_at(string, at));
    }
    at = next;
  }
  runtime.out.append(string, done, text.size());
  runtime.out.append({&quote, 1}, origin_at(string, text.size()));
}

std::string short_escape(char32_t c, std::u32string_view characters, std::string_view letters) {
  const size_t at = characters.find(c);
  return at == std::string_view::npos ? std::string() : std::string{'\\', letters[at]};
}

void write_string_repr(Runtime& runtime, Value string) {
  const std::string_view text = string.text();
  const bool prefers_double =
      text.find('\'') != std::string_view::npos && text.find('"') == std::string_view::npos;
  if (string.is_marked) runtime.out.append("Markup(", origin_at(string));
  write_quoted(runtime, string, prefers_double ? '"' : '\'', [](char32_t c) {
    const std::string escaped = short_escape(c, U"'\\\n\r\t", "'\\nrt");
    return !escaped.empty() || is_printable(c) ? escaped : hex_escape(c);
  });
  if (string.is_marked) runtime.out.append(")", origin_at(string));
}

void write_repr(Runtime& runtime, Value value);

void write_members(Runtime& runtime, Value dict) {
  runtime.out.append("{", dict.origin);
  std::string_view comma;
  for (const auto& [key, value] : read_members(runtime, dict)) {
    runtime.out.append(std::exchange(comma, ", "), dict.origin);
    write_repr(runtime, key);
    runtime.out.append(": ", dict.origin);
    write_repr(runtime, value);
  }
  runtime.out.append("}", dict.origin);
}

void write_items(Runtime& runtime, Value value, std::string_view open, std::string_view close) {
  runtime.out.append(open, value.origin);
  std::string_view comma;
  for (const Value item : value.items()) {
    runtime.out.append(std::exchange(comma, ", "), value.origin);
    write_repr(runtime, item);
  }
  runtime.out.append(close, value.origin);
}

void write_repr(Runtime& runtime, Value value) {
  const Runtime::Nesting nesting(runtime);
  runtime.step(4);
  const auto write = [&](std::string_view text) { runtime.out.append(text, value.origin); };
  switch (value.type) {
    case Type::undefined:
      return write("Undefined");
    case Type::none:
      return write("None");
    case Type::boolean:
      return write(value.is_true() ? "True" : "False");
    case Type::integer:
      return write(fmt::format_int(value.integer).c_str());
    case Type::real:
      return write(python_float(value.real));
    case Type::big_integer:
      return write(value.text());
    case Type::string:
      return write_string_repr(runtime, value);
    case Type::list:
      return write_items(runtime, value, "[", "]");
    case Type::tuple:
      return write_items(runtime, value, "(", value.size == 1 ? ",)" : ")");
    case Type::dict_keys:
    case Type::dict_values:
    case Type::dict_items:
      write(type_name(value));
      return write_items(runtime, value, "([", "])");
    case Type::dict:
      return write_members(runtime, value);
    case Type::name_space:
      write("<Namespace ");
      write_members(runtime, dict_of(value.state<Namespace>().all()));
      return write(">");
    default:
      // For most of these, Python prints an address.
      throw RenderError("printing a {} is not implemented", type_name(value));
  }
}

class JsonWriter {
 public:
  JsonWriter(Runtime& runtime, const JsonStyle& style) : runtime_(runtime), style_(style) {}

  void write(Value value, size_t level) {
    const Runtime::Nesting nesting(runtime_);
    runtime_.step(4);
    if (value.is_string()) return write_string(value);
    const bool is_dict = value.is(Type::dict);
    if (!is_dict && !value.is(Type::list) && !value.is(Type::tuple)) return write_scalar(value);

    const Origin origin = value.origin;
    const std::span<const Member> members = is_dict ? in_order(value) : std::span<const Member>();
    runtime_.out.append(is_dict ? "{" : "[", origin);
    for (size_t i = 0; i < value.size; ++i) {
      if (i > 0) write_separator(style_.comma, origin);
      start_line(level + 1, origin);
      if (is_dict) write_key(members[i].key, origin);
      write(is_dict ? members[i].value : value.items()[i], level + 1);
    }
    if (value.size > 0) start_line(level, origin);
    runtime_.out.append(is_dict ? "}" : "]", origin);
  }

 private:
  std::span<const Member> in_order(Value dict) {
    const std::span<const Member> members = read_members(runtime_, dict);
    if (!style_.sorts_keys) return members;
    const std::span<Member> sorted = runtime_.arena.allocate<Member>(members.size());
    std::ranges::copy(members, sorted.begin());
    std::stable_sort(sorted.begin(), sorted.end(), [&](const Member& a, const Member& b) {
      return compare(runtime_, Operator::less, a.key, b.key);
    });
    return sorted;
  }

  // A separator that came from the data never passes for the template's.
  void write_separator(Value separator, Origin origin) {
    if (origin == kFromTemplate) return runtime_.out.append(separator);
    runtime_.out.append(separator.text(), origin);
  }

  void start_line(size_t level, Origin origin) {
    if (!style_.indent.is_given()) return;
    runtime_.step(level);
    runtime_.out.append("\n", origin);
    for (; level > 0; --level) write_separator(style_.indent, origin);
  }

  void write_key(Value key, Origin origin) {
    if (key.is_string()) {
      write_string(key);
    } else {
      runtime_.out.append("\"", key.origin);
      write_scalar(key);
      runtime_.out.append("\"", key.origin);
    }
    write_separator(style_.colon, origin);
  }

  void write_scalar(Value value) {
    const auto put = [&](std::string_view text) { runtime_.out.append(text, value.origin); };
    if (value.is(Type::none)) return put("null");
    if (value.is(Type::boolean)) return put(value.is_true() ? "true" : "false");
    if (!value.is_number()) throw_wrong_type(value, "cannot be written as JSON");
    if (!value.is(Type::real) || std::isfinite(value.real)) return write_repr(runtime_, value);
    if (std::isnan(value.real)) return put("NaN");
    put(value.real < 0 ? "-Infinity" : "Infinity");
  }

  void write_string(Value string) {
    write_quoted(runtime_, string, '"', [&](char32_t c) {
      if (c >= 0x7F && !style_.is_ascii) return std::string();
      std::string escaped = short_escape(c, U"\"\\\n\r\t\b\f", "\"\\nrtbf");
      if (!escaped.empty()) return escaped;
      const uint32_t number = c;
      if (number < 0x10000) return fmt::format("\\u{:04x}", number);
      return fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (number >> 10U),
                         0xDC00 + (number & 0x3FFU));
    });
  }

  Runtime& runtime_;
  const JsonStyle& style_;
};

}  // namespace

void print(Runtime& runtime, Value value) {
  if (value.is_string()) return runtime.out.append(value);
  if (!value.is(Type::undefined)) write_repr(runtime, value);
}

Value to_string(Runtime& runtime, Value value) {
  if (value.is_string()) return value;
  return value.is(Type::undefined) ? Value::of_text("") : to_repr(runtime, value);
}

Value to_repr(Runtime& runtime, Value value) {
  const TextStack::Mark mark = runtime.out.mark();
  write_repr(runtime, value);
  return runtime.out.take(mark);
}

Value to_json(Runtime& runtime, Value value, const JsonStyle& style) {
  const TextStack::Mark mark = runtime.out.mark();
  JsonWriter(runtime, style).write(value, 0);
  return runtime.out.take(mark);
}

}  // namespace tokenmill::jinja
