#include <algorithm>

#include "filter/quality/filters.hpp"

namespace tokenmill {

std::optional<Drop> fineweb_quality(FilterScratch& page, const QualityRules& rules) {
  const CharacterClasses& classes = CharacterClasses::get();
  const size_t line_ends = count_byte(page.text(), '\n');
  SpanSet seen(page.text().data(), page.table_for(line_ends + 1));
  size_t lines = 0;
  size_t sentences = 0;
  size_t short_lines = 0;
  size_t repeated_length = 0;
  for (std::string_view rest = page.text(); !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (classes.strip_start(line).empty()) continue;
    ++lines;
    const size_t length =
        page.length() == page.text().size() ? line.size() : count_code_points(line);
    if (static_cast<double>(length) <= rules.short_line_length()) ++short_lines;
    if (!seen.insert(line)) repeated_length += length;
    if (classes.is(take_last_character(line), CharacterClasses::kSentenceEnd)) ++sentences;
  }
  if (lines == 0) return Drop("empty");
  if (ratio_of(sentences, lines) < rules.threshold(Drop("line_punct_ratio")))
    return Drop("line_punct_ratio");
  if (ratio_of(short_lines, lines) > rules.threshold(Drop("short_line_ratio")))
    return Drop("short_line_ratio");
  if (ratio_of(repeated_length, page.length() - line_ends) >
      rules.threshold(Drop("char_dup_ratio"))) {
    return Drop("char_dup_ratio");
  }
  if (ratio_of(line_ends, page.words().size()) > rules.threshold(Drop("list_ratio")))
    return Drop("list_ratio");
  return {};
}

}  // namespace tokenmill
