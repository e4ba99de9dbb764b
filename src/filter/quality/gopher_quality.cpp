#include <algorithm>
#include <array>
#include <bitset>

#include "filter/quality/filters.hpp"

namespace tokenmill {
namespace {

constexpr std::array<std::string_view, 8> kStopWords{"the", "be",   "to",   "of",
                                                     "and", "that", "have", "with"};

size_t count_occurrences(std::string_view text, std::string_view wanted) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(wanted, at)) != std::string_view::npos; at += wanted.size())
    ++count;
  return count;
}

// Whether the byte is the last of a line end other than LF. It may be that of another character.
bool may_end_rare_break(char byte) {
  const auto is_within = [&](unsigned first, unsigned count) {
    return static_cast<int>(static_cast<uint8_t>(static_cast<uint8_t>(byte) - first) < count);
  };
  return (is_within(0x0B, 3) | is_within(0x1C, 3) | is_within(0x85, 1) | is_within(0xA8, 2)) != 0;
}

// Removes a line as Python's splitlines finds it, and returns it without its end.
std::string_view take_python_line(std::string_view& text, bool has_only_lf) {
  std::string_view line = text;
  if (has_only_lf) {
    line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
  }
  while (!text.empty()) {
    const size_t size = line.size() - text.size();
    const char32_t c = take_character(text);
    if ((c >= '\n' && c <= '\r') || (c >= 0x1C && c <= 0x1E) || c == 0x85 || c == 0x2028 ||
        c == 0x2029) {
      if (c == '\r' && text.starts_with('\n')) text.remove_prefix(1);
      return line.substr(0, size);
    }
  }
  return line;
}

struct LineCounts {
  size_t lines = 0;
  size_t with_bullet = 0;
  size_t with_ellipsis = 0;
};

LineCounts count_marked_lines(std::string_view text) {
  const CharacterClasses& classes = CharacterClasses::get();
  const bool has_only_lf =
      count_bytes(text, [](char byte) { return may_end_rare_break(byte); }) == 0;
  LineCounts counts;
  for (; !text.empty(); ++counts.lines) {
    const std::string_view line =
        classes.strip_end(classes.strip_start(take_python_line(text, has_only_lf)));
    counts.with_bullet += line.starts_with('-') || line.starts_with("•") ? 1 : 0;
    counts.with_ellipsis += line.ends_with("...") || line.ends_with("…") ? 1 : 0;
  }
  return counts;
}

bool has_fewer_stop_words(const Words& words, double wanted) {
  std::bitset<kStopWords.size()> found;
  double count = 0;
  for (size_t i = 0; i < words.size() && count < wanted; ++i) {
    const auto which =
        static_cast<size_t>(std::ranges::find(kStopWords, words.joined(i)) - kStopWords.begin());
    if (which < found.size()) count = static_cast<double>(found.set(which).count());
  }
  return count < wanted;
}

}  // namespace

std::optional<Drop> gopher_quality(FilterScratch& page, const QualityRules& rules) {
  const std::string_view text = page.text();
  const Words& words = page.words();
  std::optional<Drop> drop;
  const auto at_least = [&](double value, Drop rule) {
    if (!drop && value < rules.threshold(rule)) drop = rule;
  };
  const auto at_most = [&](double value, Drop rule) {
    if (!drop && value > rules.threshold(rule)) drop = rule;
  };
  at_least(static_cast<double>(words.proper_words()), Drop("gopher_short_doc"));
  at_most(static_cast<double>(words.proper_words()), Drop("gopher_long_doc"));
  const double mean_length = ratio_of(words.proper_words_length(), words.proper_words());
  at_least(mean_length, Drop("gopher_below_avg_threshold"));
  at_most(mean_length, Drop("gopher_above_avg_threshold"));
  if (drop) return drop;
  at_most(ratio_of(count_byte(text, '#'), words.size()), Drop("gopher_too_many_hashes"));
  at_most(ratio_of(count_occurrences(text, "...") + count_occurrences(text, "…"), words.size()),
          Drop("gopher_too_many_ellipsis"));
  const LineCounts lines = count_marked_lines(text);
  at_most(ratio_of(lines.with_bullet, lines.lines), Drop("gopher_too_many_bullets"));
  at_most(ratio_of(lines.with_ellipsis, lines.lines), Drop("gopher_too_many_end_ellipsis"));
  at_least(ratio_of(words.with_letters(), words.size()), Drop("gopher_below_alpha_threshold"));
  if (!drop && has_fewer_stop_words(words, rules.threshold(Drop("gopher_enough_stop_words")))) {
    return Drop("gopher_enough_stop_words");
  }
  return drop;
}

}  // namespace tokenmill
