// The methods of Python's str.

#include <algorithm>
#include <optional>

#include "core/utf8.hpp"
#include "jinja/builtins/builtins.hpp"
#include "jinja/runtime/collections.hpp"
#include "jinja/runtime/formatting.hpp"
#include "jinja/runtime/printing.hpp"
#include "jinja/runtime/strings.hpp"

namespace tokenmill::jinja {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

template <Side side>
Value str_strip(Runtime& runtime, Value self, const Arguments& arguments) {
  return strip(runtime, self, arguments.bind({"chars"})[0], side);
}

template <Recasing how>
Value str_recase(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return recase(runtime, self, how);
}

template <Side side>
Value str_pad(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [width, fill] = arguments.bind({"width", "fillchar"}, 1);
  return pad(runtime, self, integer_of(width), fill, side);
}

Value str_zfill(Runtime& runtime, Value self, const Arguments& arguments) {
  const int64_t width = std::max<int64_t>(integer_of(arguments.only()), 0);
  const size_t sign = self.text().starts_with('-') || self.text().starts_with('+') ? 1 : 0;
  const TextStack::Mark mark = runtime.out.mark();
  runtime.out.append(self, 0, sign);
  runtime.out.append(pad(runtime, substring(runtime, self, sign, self.size),
                         width - static_cast<int64_t>(sign), Value::of_text("0"), Side::left));
  return runtime.out.take(mark);
}

std::string_view separator_in(Value separator) {
  if (expect_string(separator).size == 0) throw RenderError("a separator is empty");
  return separator.text();
}

// The length of the word at the start of `text`, or at its end.
size_t word_length(std::string_view text, bool from_end) {
  for (std::string_view rest = text; !rest.empty();) {
    const size_t length = text.size() - rest.size();
    if (is_space(from_end ? take_last_character(rest) : take_character(rest))) return length;
  }
  return text.size();
}

template <bool from_end>
Value str_split(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [separator, max_splits] = arguments.bind({"sep", "maxsplit"});
  Growing<Value> pieces;
  std::string_view rest = self.text();
  // Takes a piece from the near end of `rest`, and then drops `gap` bytes.
  const auto take = [&](size_t size, size_t gap) {
    const size_t begin =
        static_cast<size_t>(rest.data() - self.text().data()) + (from_end ? rest.size() - size : 0);
    pieces.add(runtime.arena, substring(runtime, self, begin, begin + size));
    rest = rest.substr(from_end ? 0 : size + gap, rest.size() - size - gap);
  };
  uint64_t left = integer_or(max_splits, -1);
  if (separator.is_set()) {
    const std::string_view gap = separator_in(separator);
    for (; left > 0; --left) {
      const size_t at =
          from_end ? find_last_text(runtime, rest, gap) : find_text(runtime, rest, gap);
      if (at == kNowhere) break;
      take(from_end ? rest.size() - at - gap.size() : at, gap.size());
    }
    take(rest.size(), 0);
  } else {
    runtime.step(self.size / 2);
    while (
        !(rest = from_end ? without_trailing_space(rest) : without_leading_space(rest)).empty()) {
      take(left-- > 0 ? word_length(rest, from_end) : rest.size(), 0);
    }
  }
  if (from_end) std::ranges::reverse(pieces.all());
  return Value::of_items(pieces.all());
}

Value str_splitlines(Runtime& runtime, Value self, const Arguments& arguments) {
  return Value::of_items(split_lines(runtime, self, arguments.bind({"keepends"})[0].is_true()));
}

template <bool from_end>
Value str_partition(Runtime& runtime, Value self, const Arguments& arguments) {
  const std::string_view gap = separator_in(arguments.only());
  const size_t at =
      from_end ? find_last_text(runtime, self.text(), gap) : find_text(runtime, self.text(), gap);
  const size_t nowhere = from_end ? 0 : self.size;
  const size_t begin = at != kNowhere ? at : nowhere;
  const size_t end = at != kNowhere ? at + gap.size() : nowhere;
  return tuple_of(runtime,
                  {substring(runtime, self, 0, begin), substring(runtime, self, begin, end),
                   substring(runtime, self, end, self.size)});
}

// The part of `text` between two optional indexes. Unset if the start lies past the end.
std::optional<std::string_view> window(Runtime& runtime, std::string_view text, Value start,
                                       Value end) {
  if (!start.is_set() && !end.is_set()) return text;
  const auto length = static_cast<int64_t>(character_count(runtime, text));
  const auto from_start = [&](int64_t index) {
    return index < 0 ? std::max<int64_t>(index + length, 0) : index;
  };
  const int64_t first = from_start(integer_or(start, 0));
  const int64_t last = std::min(from_start(integer_or(end, length)), length);
  if (first > last) return {};
  text = text.substr(0, place_of_index(runtime, text, last));
  return text.substr(place_of_index(runtime, text, first));
}

template <bool at_end>
Value str_has_affix(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [affixes, start, end] = arguments.bind({"prefix", "start", "end"}, 1);
  const std::optional<std::string_view> text = window(runtime, self.text(), start, end);
  const auto matches = [&](Value affix) {
    runtime.step_over(expect_string(affix).size);
    return text && (at_end ? text->ends_with(affix.text()) : text->starts_with(affix.text()));
  };
  return Value::of_bool(affixes.is(Type::tuple) ? std::ranges::any_of(affixes.items(), matches)
                                                : matches(affixes));
}

template <bool at_end>
Value str_remove_affix(Runtime& runtime, Value self, const Arguments& arguments) {
  const size_t size = expect_string(arguments.only()).size;
  if (!str_has_affix<at_end>(runtime, self, arguments).is_true()) return self;
  return substring(runtime, self, at_end ? 0 : size, at_end ? self.size - size : self.size);
}

template <bool from_end, bool must_find>
Value str_find(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [part, start, end] = arguments.bind({"sub", "start", "end"}, 1);
  const std::string_view wanted = expect_string(part).text();
  if (const std::optional<std::string_view> text = window(runtime, self.text(), start, end)) {
    const size_t at =
        from_end ? find_last_text(runtime, *text, wanted) : find_text(runtime, *text, wanted);
    if (at != kNowhere) {
      return Value::of_count(character_count(runtime, {self.text().data(), text->data() + at}));
    }
  }
  if (must_find) throw RenderError("index() does not find its substring");
  return Value::of_integer(-1);
}

Value str_count(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [part, start, end] = arguments.bind({"sub", "start", "end"}, 1);
  const std::string_view wanted = expect_string(part).text();
  const std::optional<std::string_view> text = window(runtime, self.text(), start, end);
  if (!text) return Value::of_count(0);
  if (wanted.empty()) return Value::of_count(character_count(runtime, *text) + 1);
  size_t count = 0;
  for (size_t at = 0; (at = find_text(runtime, *text, wanted, at)) != kNowhere; ++count) {
    at += wanted.size();
  }
  return Value::of_count(count);
}

Value str_replace(Runtime& runtime, Value self, const Arguments& arguments) {
  const auto [old_text, new_text, count] = arguments.bind({"old", "new", "count"}, 2);
  return replace(
      runtime, self, expect_string(old_text),
      self.is_marked ? escape(runtime, to_string(runtime, new_text)) : expect_string(new_text),
      integer_or(count, -1));
}

Value str_join(Runtime& runtime, Value self, const Arguments& arguments) {
  const std::span<const Value> items = iterate(runtime, arguments.only());
  runtime.step(items.size());
  const TextStack::Mark mark = runtime.out.mark();
  for (const Value& item : items) {
    if (&item != items.data()) runtime.out.append(self);
    runtime.out.append(self.is_marked ? escape(runtime, to_string(runtime, item))
                                      : expect_string(item));
  }
  return runtime.out.take(mark).marked(self.is_marked);
}

Value str_format_map(Runtime& runtime, Value self, const Arguments& arguments) {
  const Value dict = arguments.only();
  if (!dict.is(Type::dict)) throw_wrong_type(dict, "is used as a dict");
  for (const Member& member : read_members(runtime, dict)) expect_string(member.key);
  return format_braces(runtime, self, {{}, dict.members()});
}

template <class Test>
bool has_character(Runtime& runtime, Value string, Test test) {
  for (std::string_view rest = string.text(); !rest.empty();) {
    runtime.step(4);
    if (test(take_character(rest))) return true;
  }
  return false;
}

template <bool (*test)(char32_t), bool if_empty = false>
Value str_is_all(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  if (self.size == 0) return Value::of_bool(if_empty);
  return Value::of_bool(!has_character(runtime, self, [](char32_t c) { return !test(c); }));
}

template <bool (*wanted)(char32_t), bool (*unwanted)(char32_t)>
Value str_is_in_case(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return Value::of_bool(has_character(runtime, self, wanted) &&
                        !has_character(runtime, self, unwanted));
}

Value str_istitle(Runtime& runtime, Value self, const Arguments& arguments) {
  arguments.expect_none();
  return Value::of_bool(has_character(runtime, self, is_cased) &&
                        recase(runtime, self, Recasing::title).text() == self.text());
}

bool is_letter_or_digit(char32_t c) { return is_letter(c) || is_decimal(c); }
bool is_ascii(char32_t c) { return c < 0x80; }

constexpr auto kStringMethods = std::to_array<Builtin>({
    {"capitalize", str_recase<Recasing::capitalize>},
    {"center", str_pad<Side::both>},
    {"count", str_count},
    {"endswith", str_has_affix<true>},
    {"find", str_find<false, false>},
    {"format", format_braces},
    {"format_map", str_format_map},
    {"index", str_find<false, true>},
    {"isalnum", str_is_all<is_letter_or_digit>},
    {"isalpha", str_is_all<is_letter>},
    {"isascii", str_is_all<is_ascii, true>},
    {"isdecimal", str_is_all<is_decimal>},
    {"isdigit", str_is_all<is_decimal>},
    {"islower", str_is_in_case<is_lower, is_upper>},
    {"isnumeric", str_is_all<is_decimal>},
    {"isprintable", str_is_all<is_printable, true>},
    {"isspace", str_is_all<is_space>},
    {"istitle", str_istitle},
    {"isupper", str_is_in_case<is_upper, is_lower>},
    {"join", str_join},
    {"ljust", str_pad<Side::right>},
    {"lower", str_recase<Recasing::lower>},
    {"lstrip", str_strip<Side::left>},
    {"partition", str_partition<false>},
    {"removeprefix", str_remove_affix<false>},
    {"removesuffix", str_remove_affix<true>},
    {"replace", str_replace},
    {"rfind", str_find<true, false>},
    {"rindex", str_find<true, true>},
    {"rjust", str_pad<Side::left>},
    {"rpartition", str_partition<true>},
    {"rsplit", str_split<true>},
    {"rstrip", str_strip<Side::right>},
    {"split", str_split<false>},
    {"splitlines", str_splitlines},
    {"startswith", str_has_affix<false>},
    {"strip", str_strip<Side::both>},
    {"swapcase", str_recase<Recasing::swap>},
    {"title", str_recase<Recasing::title>},
    {"upper", str_recase<Recasing::upper>},
    {"zfill", str_zfill},
});

}  // namespace

std::span<const Builtin> string_methods() { return kStringMethods; }

}  // namespace tokenmill::jinja
