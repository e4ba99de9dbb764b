#include "commands/estimate/drop_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/drop.hpp"
#include "core/numbers.hpp"
#include "core/utf8.hpp"

namespace tokenmill {
namespace {

// A record at the edge of a window may be seen and yet have no weight.
double expected_drops(const CorpusSample& sample, const DropRule& rule) {
  const auto found = sample.whole.drops.find(rule);
  return found != sample.whole.drops.end() ? found->second : 0;
}

std::string describe_example(const DropExamples::Example& example) {
  constexpr size_t kTextShown = 60;
  const std::string_view text = example.text;
  std::string line = printable(example.origin);
  if (!example.value.empty()) return line + ": " + printable(example.value);
  if (text.empty()) return line;
  const size_t end = character_start(text, kTextShown);
  std::string quoted;
  append_json_string(text.substr(0, end), JsonEscapes::python, quoted);
  return line + ": " + printable_json(quoted) + (end < text.size() ? "..." : "");
}

}  // namespace

nlohmann::ordered_json drops_json(const CorpusSample& sample) {
  using Json = nlohmann::ordered_json;
  Json rules = Json::array();
  for (const auto& [rule, found] : sample.drop_examples) {
    Json entry{{"reason", kDropReasons.at(rule.reason).name}};
    if (!rule.condition.empty()) entry["condition"] = rule.condition;
    entry["records"] = std::llround(expected_drops(sample, rule));
    entry["seen"] = found.seen;
    for (const auto& [origin, text, value] : found.examples) {
      Json example{{"origin", origin}, {"text", text}};
      if (!value.empty()) example["value"] = value;
      entry["examples"].push_back(std::move(example));
    }
    rules.push_back(std::move(entry));
  }
  return rules;
}

std::string describe_drops(const CorpusSample& sample) {
  const auto is_selection = [](const auto& entry) {
    return is_selection_reason(entry.first.reason);
  };
  if (std::ranges::none_of(sample.drop_examples, is_selection)) return "";
  std::string text = "\nDropped, by the first rule that applies:\n";
  for (const auto& [rule, found] : sample.drop_examples) {
    const double records = expected_drops(sample, rule);
    text += fmt::format("  {}{}{}: {}{} ({:.1f}%)\n", kDropReasons.at(rule.reason).name,
                        rule.condition.empty() ? "" : " ", printable(rule.condition),
                        sample.is_complete ? "" : "about ",
                        format_count(static_cast<uint64_t>(std::llround(records)), "record"),
                        100 * records / sample.whole.records);
    for (const auto& example : found.examples) text += "    " + describe_example(example) + '\n';
  }
  return text;
}

}  // namespace tokenmill
