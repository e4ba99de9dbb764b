// Reads JSON Lines with "text" and "words", which are its tokens with spaces between them. For each
// it prints the verdicts of the three quality filters given those tokens, and then given our own.
// The arguments are values of --filter-threshold.

#include <iostream>
#include <string>

#include "filter/quality/filters.hpp"
#include "input/json/json_parser.hpp"

namespace tokenmill {
namespace {

void print_verdicts(FilterScratch& page, const QualityRules& rules) {
  for (const auto filter : {gopher_repetition, gopher_quality, fineweb_quality}) {
    const std::optional<Drop> drop = filter(page, rules);
    std::cout << (drop ? name_of(*drop) : "kept") << ' ';
  }
}

void print_all(const QualityRules& rules) {
  JsonParser parser;
  FilterScratch page;
  for (std::string line; std::getline(std::cin, line);) {
    const FieldValue& record = *parser.parse(line);
    page.start(record.member("text")->text, UINT64_MAX);
    Words& words = page.own_words();
    for (std::string_view rest = record.member("words")->text; !rest.empty();) {
      const std::string_view token = rest.substr(0, rest.find(' '));
      words.add(token);
      rest.remove_prefix(std::min(token.size() + 1, rest.size()));
    }
    print_verdicts(page, rules);
    page.start(page.text(), UINT64_MAX);
    print_verdicts(page, rules);
    std::cout << '\n';
  }
}

}  // namespace
}  // namespace tokenmill

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): the test then fails.
  std::ios::sync_with_stdio(false);
  tokenmill::QualityRules rules;
  for (int i = 1; i < count; ++i) rules.set_threshold(arguments[i]);
  tokenmill::print_all(rules);
}
