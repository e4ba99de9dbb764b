// The first line is a value of --where or --filter-threshold, which is read or refused. The rest is
// a cell for the condition, and a text for the word scanner and the quality filters.

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/utf8.hpp"
#include "filter/condition.hpp"
#include "filter/quality/filters.hpp"

namespace tokenmill::test {
namespace {

void try_condition(std::string_view line, std::string_view cell) {
  try {
    const Condition condition{std::string(line)};
    const KeptValue value = value_of_cell(cell);
    static_cast<void>(condition.holds_for_cell(cell));
    if (!condition.holds(value) && !is_valid_utf8(condition.describe_mismatch(value))) std::abort();
  } catch (const std::invalid_argument&) {
    return;
  }
}

QualityRules rules_from(std::string_view line) {
  QualityRules rules;
  try {
    rules.set_threshold(line);
  } catch (const std::invalid_argument&) {
    return {};
  }
  return rules;
}

// The tokens, laid end to end, are the text without its white space.
void check_words(const Words& words, std::string_view text) {
  std::string expected;
  while (!text.empty()) {
    const std::string_view before = text;
    if (!CharacterClasses::get().is(take_character(text), CharacterClasses::kSpace))
      expected += before.substr(0, before.size() - text.size());
  }
  if (words.joined(0, words.size()) != expected) std::abort();
  for (size_t i = 0; i < words.size(); ++i) {
    if (words.joined(i).empty() || !is_valid_utf8(words.joined(i))) std::abort();
  }
}

void select(std::string_view input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  const std::string_view text = input.substr(line.size() + (line.size() < input.size() ? 1 : 0));
  try_condition(line, text);
  const QualityRules rules = rules_from(line);
  FilterScratch page;
  page.start(text, UINT64_MAX);
  for (const auto filter : {gopher_repetition, gopher_quality, fineweb_quality})
    filter(page, rules);
  check_words(page.words(), text);
}

}  // namespace
}  // namespace tokenmill::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  if (tokenmill::is_valid_utf8(input)) tokenmill::test::select(input);
  return 0;
}
