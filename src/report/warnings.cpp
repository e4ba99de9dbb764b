#include "report/warnings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "core/numbers.hpp"

namespace tokenmill {
namespace {

std::string describe_counts(const KeyCounts& fields, std::string_view noun) {
  constexpr size_t kMaxShown = 20;
  using Entry = std::pair<std::string, uint64_t>;
  const std::map<std::string, uint64_t> counts = fields.counts();
  std::vector<Entry> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater<>(), &Entry::second);
  std::vector<std::string> shown;
  for (const auto& [key, count] : sorted) {
    if (shown.size() == kMaxShown) return fmt::format("{}, ...", fmt::join(shown, ", "));
    shown.push_back(fmt::format("\"{}\" ({})", key, format_count(count, noun)));
  }
  return fmt::format("{}", fmt::join(shown, ", "));
}

}  // namespace

std::string advice_on_selection(const Tally& tally) {
  const uint64_t by_where = tally.count_of(Drop("where"));
  const uint64_t by_length = tally.count_of(Drop("too_short"));
  const uint64_t by_filters =
      tally.records_not_selected() - by_where - by_length - tally.count_of(Drop("keep_share"));
  const uint64_t most = std::max({by_where, by_length, by_filters});
  if (most == 0) return "raise --keep-share";
  const char* advice = most == by_where ? "check --where" : "check --min-length";
  if (most == by_filters)
    advice = "check --filter, whose rules are made for whole English web pages";
  return fmt::format("{} (tokenmill estimate shows examples of what each rule drops)", advice);
}

std::optional<std::string> warning_about_selection(const Tally& tally) {
  constexpr uint64_t kAlarmingPercent = 80;
  // Each rule sees only what the earlier ones have left. What --keep-share drops was asked for.
  const uint64_t by_share = tally.count_of(Drop("keep_share"));
  const uint64_t by_where = tally.count_of(Drop("where"));
  const uint64_t later = tally.records_not_selected() - by_share - by_where;
  const auto share_left = [](uint64_t left, uint64_t dropped) {
    return dropped == 0 ? 1 : static_cast<double>(left) / static_cast<double>(left + dropped);
  };
  const double percent = 100 - 100 *
                                   share_left(tally.records_written + later + by_share, by_where) *
                                   share_left(tally.records_written, later);
  if (percent < kAlarmingPercent) return {};
  return fmt::format("warning: the selection drops {:.1f}% of the records; {}", percent,
                     advice_on_selection(tally));
}

std::vector<std::string> warnings_about(const Report& report) {
  std::vector<std::string> warnings;
  if (auto warning = warning_about_selection(report.tally)) warnings.push_back(std::move(*warning));
  if (const std::string keys = describe_counts(report.unused_fields, "time"); !keys.empty()) {
    warnings.push_back(fmt::format(
        "warning: these keys were not read, and have no effect on the dataset: {}; they are listed "
        "under unused_fields in report.json",
        keys));
  }
  if (const std::string kinds = describe_counts(report.ignored_members, "member"); !kinds.empty()) {
    warnings.push_back(fmt::format(
        "warning: these members of archives were not read: {}; to read a kind as text, give "
        "--include with a pattern such as '*.py' (links and inner archives are never read)",
        kinds));
  }
  const auto warn = [&](uint64_t count, std::string_view noun, std::string_view rest) {
    if (count > 0)
      warnings.push_back(fmt::format("warning: in {} {}", format_count(count, noun), rest));
  };
  const Tally& tally = report.tally;
  warn(
      tally.headers_cut, "conversation",
      "--max-length cut off the end of a question, and with it the header that starts the answer, "
      "so that the answer follows inside the user's turn, as in LLaMA-Factory; raise --max-length, "
      "or give --overlong drop");
  warn(tally.empty_answers, "conversation",
       "an answer is empty or null, and the model is trained to say nothing; remove such records "
       "if that is not meant");
  warn(tally.system_left_out, "conversation",
       "the chat template left out the system message; if the model must see it, move it into the "
       "first question");
  warn(tally.reasoning_left_out, "conversation",
       "the chat template left out an answer's reasoning, so that answer is trained on without it; "
       "if "
       "only earlier answers lose it, --mask-history leaves them untrained, and if the last does "
       "too, "
       "give another --template");
  warn(
      tally.text_left_out, "conversation",
      "the chat template left out the tools' definitions, a question, a tool's result or a part of "
      "a message; if the model must see that, give another --template");
  warn(tally.results_out_of_order, "conversation",
       "the tools' results are not in the order of their calls, and the chat template writes no "
       "tool_call_id, so the model cannot match them; sort the results");
  warn(tally.answers_not_closed, "conversation",
       "the chat template writes no end token after an answer, so the model does not learn to stop "
       "there; to add one, give --close-answers");
  warn(tally.special_tokens_as_text, "record",
       "the text spells out a special token, and it was encoded as ordinary text; if the text is "
       "your own rendered chat, give --special-tokens parse; markers in --text-pattern need "
       "--special-tokens pattern");
  warn(tally.kept_fields_missing, "record",
       "a field of --keep-field is missing, and null is stored for it");
  warn(tally.short_pieces_dropped, "record",
       "the last piece of --overlong split is shorter than --min-length, and was dropped");
  warn(tally.merged_rows, "TSV record",
       "a quoted cell spans lines that each look like a row; if the quotes are plain text, give "
       "--quoting none");
  return warnings;
}

}  // namespace tokenmill
