// The filters that give a string.

#include <algorithm>

#include "core/utf8.hpp"
#include "jinja/builtins/builtins.hpp"
#include "jinja/runtime/collections.hpp"
#include "jinja/runtime/formatting.hpp"
#include "jinja/runtime/operators.hpp"
#include "jinja/runtime/printing.hpp"
#include "jinja/runtime/strings.hpp"

namespace tokenmill::jinja {
namespace {

Value filter_string(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return to_string(runtime, self);
}

Value filter_safe(Runtime& runtime, Value self, const Arguments& arguments) {
  return filter_string(runtime, self, arguments).marked();
}

Value filter_escape(Runtime& runtime, Value self, const Arguments& arguments) {
  return escape(runtime, filter_string(runtime, self, arguments));
}

Value filter_forceescape(Runtime& runtime, Value self, const Arguments& arguments) {
  return escape(runtime, filter_string(runtime, self, arguments).marked(false));
}

template <Recasing how>
Value filter_recase(Runtime& runtime, Value self, const Arguments& arguments) {
  return recase(runtime, filter_string(runtime, self, arguments), how);
}

Value filter_trim(Runtime& runtime, Value self, const Arguments& arguments) {
  return strip(runtime, to_string(runtime, self), arguments.bind({"chars"})[0], Side::both);
}

Value filter_center(Runtime& runtime, Value self, const Arguments& arguments) {
  const int64_t width = integer_or(arguments.bind({"width"})[0], 80);
  return pad(runtime, to_string(runtime, self), width, {}, Side::both);
}

Value filter_replace(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [old_text, new_text, count] = arguments.bind({"old", "new", "count"}, 2);
  return replace(runtime, to_string(runtime, self).marked(false), to_string(runtime, old_text),
                 to_string(runtime, new_text), integer_or(count, -1));
}

Value filter_format(Runtime& runtime, Value self, const Arguments& arguments) {
  if (!arguments.positional.empty() && !arguments.named.empty()) {
    throw RenderError("format takes positional or keyword arguments, and not both");
  }
  const std::span<Member> named = runtime.arena.allocate<Member>(arguments.named.size());
  std::ranges::copy(arguments.named, named.begin());
  return format_percent(
      runtime, to_string(runtime, self),
      named.empty() ? Value::of_items(arguments.positional, Type::tuple) : dict_of(named));
}

// A string, or that many spaces.
Value indentation(Runtime& runtime, Value width) {
  if (width.is_string()) return width;
  return calculate(runtime, Operator::multiply, Value::of_text(" "), width);
}

Value filter_indent(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [width, first, blank] = arguments.bind({"width", "first", "blank"});
  const Value indent = indentation(runtime, width.is_given() ? width : Value::of_integer(4));
  const Value ended = calculate(runtime, Operator::add, self, Value::of_text("\n"));
  const std::span<const Value> lines = split_lines(runtime, ended, false);
  const TextStack::Mark mark = runtime.out.mark();
  for (const Value& line : lines) {
    const bool is_first = &line == lines.data();
    if (!is_first) runtime.out.append("\n", origin_at(line));
    if (is_first ? first.is_true() : line.size > 0 || blank.is_true()) runtime.out.append(indent);
    runtime.out.append(line);
  }
  return runtime.out.take(mark).marked(self.is_marked);
}

Value filter_truncate(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [given_length, kills_words, given_end, given_leeway] =
      arguments.bind({"length", "killwords", "end", "leeway"});
  const Value end = given_end.is_given() ? expect_string(given_end) : Value::of_text("...");
  const int64_t length = integer_or(given_length, 255);
  const int64_t leeway = integer_or(given_leeway, 5);
  const auto end_length = static_cast<int64_t>(length_of(runtime, end));
  if (length < end_length || leeway < 0) throw RenderError("truncate's length is too small");
  if (static_cast<int64_t>(length_of(runtime, self)) - leeway <= length) return self;
  size_t size = place_of_index(runtime, expect_string(self).text(), length - end_length);
  if (!kills_words.is_true()) size = std::min(size, self.text().substr(0, size).rfind(' '));
  return calculate(runtime, Operator::add, substring(runtime, self, 0, size), end);
}

Value filter_wordcount(Runtime& runtime, Value self, const Arguments& arguments) {
  size_t count = 0;
  bool was_in_word = false;
  for (std::string_view rest = filter_string(runtime, self, arguments).text(); !rest.empty();) {
    runtime.step(4);
    const char32_t c = take_character(rest);
    const bool is_in_word = c == '_' || is_letter(c) || is_decimal(c);
    if (is_in_word && !was_in_word) ++count;
    was_in_word = is_in_word;
  }
  return Value::of_count(count);
}

// That of transformers, which is json.dumps.
Value filter_tojson(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [is_ascii, indent, separators, sorts_keys] =
      arguments.bind({"ensure_ascii", "indent", "separators", "sort_keys"});
  JsonStyle style;
  style.is_ascii = is_ascii.is_true();
  style.sorts_keys = sorts_keys.is_true();
  if (indent.is_set()) {
    style.indent = expect_string(indentation(runtime, indent));
    style.comma = Value::of_text(",");
  }
  if (separators.is_set()) {
    const std::span<const Value> both = iterate(runtime, separators);
    if (both.size() != 2) throw RenderError("tojson takes two separators");
    style.comma = expect_string(both[0]);
    style.colon = expect_string(both[1]);
  }
  return to_json(runtime, self, style);
}

constexpr auto kTextFilters = std::to_array<Builtin>({
    {"capitalize", filter_recase<Recasing::capitalize>},
    {"center", filter_center},
    {"e", filter_escape},
    {"escape", filter_escape},
    {"forceescape", filter_forceescape},
    {"format", filter_format},
    {"indent", filter_indent},
    {"lower", filter_recase<Recasing::lower>},
    {"replace", filter_replace},
    {"safe", filter_safe},
    {"string", filter_string},
    {"title", filter_recase<Recasing::title_filter>},
    {"tojson", filter_tojson},
    {"trim", filter_trim},
    {"truncate", filter_truncate},
    {"upper", filter_recase<Recasing::upper>},
    {"wordcount", filter_wordcount},
});

}  // namespace

std::span<const Builtin> text_filters() { return kTextFilters; }

}  // namespace tokenmill::jinja
