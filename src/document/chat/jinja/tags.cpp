#include "document/chat/jinja/tags.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/utf8.hpp"
#include "jinja/runtime/characters.hpp"

namespace tokenmill {
namespace {

size_t unit_length(std::string_view text) {
  constexpr size_t kMaxTag = 64;
  if (text.front() == '<' || text.front() == '[') {
    const bool is_angled = text.front() == '<';
    const size_t end = text.substr(0, kMaxTag).find_first_of(is_angled ? "<> \n" : "[] \n{\"", 1);
    if (end != std::string_view::npos && end > 1 && text[end] == (is_angled ? '>' : ']')) {
      return end + 1;
    }
  }
  const auto is_word = [](char c) { return c > 0 && jinja::is_letter(static_cast<char32_t>(c)); };
  const auto word = static_cast<size_t>(std::ranges::find_if_not(text, is_word) - text.begin());
  return word > 0 ? word : character_length(text.front());
}

}  // namespace

std::vector<std::string_view> units_of(std::string_view text) {
  std::vector<std::string_view> units;
  for (; !text.empty(); text.remove_prefix(units.back().size())) {
    units.push_back(text.substr(0, unit_length(text)));
  }
  return units;
}

bool is_tag(std::string_view unit) {
  return unit.size() > 2 && (unit.front() == '<' || unit.front() == '[');
}

bool is_markup(std::string_view tag, std::string_view source) {
  if (!is_tag(tag) || !tag.starts_with('<')) return false;
  const std::string_view name = tag.substr(tag.starts_with("</") ? 2 : 1);
  // A template may write only one of the two tags of a thought.
  if (name == "think>") return true;
  const auto has = [&](std::string_view start) {
    return source.find(fmt::format("{}{}", start, name)) != std::string_view::npos;
  };
  return name != "s>" && has("<") && has("</");
}

void add_markers_in(std::string_view text, std::string_view source,
                    std::vector<std::string>& markers) {
  for (const std::string_view unit : units_of(text)) {
    if (is_tag(unit) && !is_markup(unit, source)) markers.emplace_back(unit);
  }
}

std::string_view shared_start(std::string_view a, std::string_view b) {
  size_t size = 0;
  while (size < a.size()) {
    const std::string_view unit = a.substr(size, unit_length(a.substr(size)));
    if (!b.substr(size).starts_with(unit)) break;
    size += unit.size();
  }
  return a.substr(0, size);
}

bool is_all_space(std::string_view text) { return jinja::without_leading_space(text).empty(); }

}  // namespace tokenmill
