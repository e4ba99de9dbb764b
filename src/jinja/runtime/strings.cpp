#include "jinja/runtime/strings.hpp"

#include <algorithm>
#include <cstring>

#include "core/utf8.hpp"

namespace tokenmill::jinja {
namespace {

Case case_for(Recasing how, char32_t c, char32_t previous, bool is_first) {
  switch (how) {
    case Recasing::lower:
      return Case::lower;
    case Recasing::upper:
      return Case::upper;
    case Recasing::capitalize:
      return is_first ? Case::title : Case::lower;
    case Recasing::title:
      return is_cased(previous) ? Case::lower : Case::title;
    case Recasing::swap:
      return is_upper(c) ? Case::lower : Case::upper;
    case Recasing::title_filter:
      break;
  }
  const bool starts_word =
      is_space(previous) || std::u32string_view(U"-({[<").find(previous) != std::string_view::npos;
  return starts_word ? Case::upper : Case::lower;
}

}  // namespace

Value substring(Runtime& runtime, Value string, size_t begin, size_t end) {
  if (begin == 0 && end == string.size) return string;
  if (!string.has_runs) {
    return Value::of_text(string.text().substr(begin, end - begin), string.origin)
        .marked(string.is_marked);
  }
  const TextStack::Mark mark = runtime.out.mark();
  runtime.out.append(string, begin, end);
  return runtime.out.take(mark).marked(string.is_marked);
}

size_t character_count(Runtime& runtime, std::string_view text) {
  runtime.step(text.size() / 4);
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, is_continuation));
}

size_t place_of_index(Runtime& runtime, std::string_view text, size_t index) {
  size_t place = 0;
  for (; index > 0 && place < text.size(); --index) place += character_length(text[place]);
  runtime.step(place / 4);
  return place;
}

size_t find_text(Runtime& runtime, std::string_view text, std::string_view part, size_t from) {
  if (from + part.size() > text.size()) return std::string_view::npos;
  if (part.empty()) return from;
  // Templates look for tags, whose first byte is rare. memmem keeps the worst case linear.
  const char* const end = text.data() + text.size();
  const auto* found =
      static_cast<const char*>(std::memchr(text.data() + from, part.front(), text.size() - from));
  if (found != nullptr) {
    found = static_cast<const char*>(
        ::memmem(found, static_cast<size_t>(end - found), part.data(), part.size()));
  }
  const auto place = static_cast<size_t>((found != nullptr ? found : end) - text.data());
  runtime.step_over(place - from + part.size());
  return found != nullptr ? place : std::string_view::npos;
}

size_t find_last_text(Runtime& runtime, std::string_view text, std::string_view part) {
  for (size_t end = text.size(); end >= part.size(); --end) {
    runtime.step_over(part.size());
    if (text.substr(0, end).ends_with(part)) return end - part.size();
  }
  return std::string_view::npos;
}

Value strip(Runtime& runtime, Value string, Value characters, Side side) {
  std::string_view text = string.text();
  if (!characters.is_set()) {
    if (side != Side::right) text = without_leading_space(text);
    if (side != Side::left) text = without_trailing_space(text);
    runtime.step(string.size - text.size());
  } else {
    const std::string_view set = expect_string(characters).text();
    const auto is_in_set = [&](std::string_view character) {
      return find_text(runtime, set, character) != std::string_view::npos;
    };
    while (side != Side::right && !text.empty() &&
           is_in_set(text.substr(0, character_length(text.front())))) {
      take_character(text);
    }
    while (side != Side::left && !text.empty() &&
           is_in_set(text.substr(character_start(text, text.size() - 1)))) {
      take_last_character(text);
    }
  }
  const auto begin = static_cast<size_t>(text.data() - string.text().data());
  return substring(runtime, string, begin, begin + text.size());
}

Value replace(Runtime& runtime, Value string, Value old_text, Value new_text, int64_t count) {
  const std::string_view text = string.text();
  size_t at = find_text(runtime, text, old_text.text());
  if (at == std::string_view::npos) return string;
  const TextStack::Mark mark = runtime.out.mark();
  size_t done = 0;
  for (uint64_t left = count; at != std::string_view::npos && left > 0; --left) {
    runtime.step();
    runtime.out.append(string, done, at);
    runtime.out.append(new_text);
    done = at + old_text.size;
    // An empty string matches before each character, and at the end.
    const size_t skipped = at < text.size() ? character_length(text[at]) : 1;
    at = find_text(runtime, text, old_text.text(), old_text.size > 0 ? done : at + skipped);
  }
  runtime.out.append(string, done, text.size());
  return runtime.out.take(mark).marked(string.is_marked);
}

std::span<const Value> split_lines(Runtime& runtime, Value string, bool keeps_ends) {
  runtime.step(string.size / 2);
  Growing<Value> lines;
  size_t begin = 0;
  for (std::string_view rest = string.text(); !rest.empty();) {
    const size_t end = string.size - rest.size();
    const char32_t c = take_character(rest);
    if (!is_line_break(c)) continue;
    if (c == '\r' && rest.starts_with('\n')) rest.remove_prefix(1);
    const size_t next = string.size - rest.size();
    lines.add(runtime.arena, substring(runtime, string, begin, keeps_ends ? next : end));
    begin = next;
  }
  if (begin < string.size) lines.add(runtime.arena, substring(runtime, string, begin, string.size));
  return lines.all();
}

Value recase(Runtime& runtime, Value string, Recasing how) {
  if (string.size == 0) return string;
  runtime.step(4 * size_t{string.size});
  const TextStack::Mark mark = runtime.out.mark();
  char32_t previous = ' ';
  for (std::string_view rest = string.text(); !rest.empty();) {
    const size_t at = string.size - rest.size();
    const char32_t c = take_character(rest);
    runtime.out.append(in_case(string.text(), at, case_for(how, c, previous, at == 0)),
                       origin_at(string, at));
    previous = c;
  }
  return runtime.out.take(mark).marked(string.is_marked && how != Recasing::title_filter);
}

Value pad(Runtime& runtime, Value string, int64_t width, Value fill, Side side) {
  if (!fill.is_given()) fill = Value::of_text(" ");
  if (character_count(runtime, expect_string(fill).text()) != 1) {
    throw RenderError("padding must be one character");
  }
  const auto length = static_cast<int64_t>(character_count(runtime, string.text()));
  if (width <= length) return string;
  const int64_t missing = width - length;
  int64_t before = side == Side::left ? missing : 0;
  if (side == Side::both) before = missing / 2 + (missing & width & 1);
  const TextStack::Mark mark = runtime.out.mark();
  for (int64_t i = 0; i <= missing; ++i) {
    runtime.step();
    runtime.out.append(i == before ? string : fill);
  }
  return runtime.out.take(mark).marked(string.is_marked);
}

Value escape(Runtime& runtime, Value string) {
  if (string.is_marked) return string;
  constexpr std::string_view kUnsafe = "&<>'\"";
  constexpr std::array<std::string_view, 5> kEntities{"&amp;", "&lt;", "&gt;", "&#39;", "&#34;"};
  const std::string_view text = string.text();
  runtime.step(text.size());
  const TextStack::Mark mark = runtime.out.mark();
  size_t done = 0;
  for (size_t at = 0; (at = text.find_first_of(kUnsafe, done)) != std::string_view::npos;) {
    runtime.out.append(string, done, at);
    runtime.out.append(kEntities.at(kUnsafe.find(text[at])), origin_at(string, at));
    done = at + 1;
  }
  runtime.out.append(string, done, text.size());
  return runtime.out.take(mark).marked();
}

}  // namespace tokenmill::jinja
