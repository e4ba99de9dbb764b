#include "export/export_summary.hpp"

#include <algorithm>
#include <cmath>

#include "checkpoint/job_options.hpp"
#include "core/utf8.hpp"
#include "report/html.hpp"
#include "report/report.hpp"

namespace tokenmill {

namespace {

double fill_of(const ExportJob& job) {
  return share_of(job.total().tokens, job.written().sequences * job.options.pack.value());
}

}  // namespace

void warn_of_missing_eos(const ExportJob& job) {
  const uint64_t count = job.written().documents_without_eos;
  if (count == 0 || !job.options.format->needs_eos) return;
  job.tell(fmt::format(
      "warning: {} of {} not end in the EOS{}, as conversations and pieces of split records do "
      "not; "
      "a trainer that finds documents by it joins them to the next, unless you give --append-eos",
      format_count(count),
      format_count(job.total().documents, "document") + (count == 1 ? " does" : " do"),
      job.sources.eos() ? fmt::format(" (id {})", *job.sources.eos()) : ""));
}

void warn_of_split(const ExportJob& job) {
  if (!job.options.side) return;
  const bool is_by_position = job.options.split_rule == SplitRule::position;
  for (const ExportSource& source : job.sources.all()) {
    const std::string folder = source.layout.folder();
    if (is_by_position && is_merged(source.index.job)) {
      job.tell(fmt::format(
          "warning: {} is a merge, and a split by position draws other documents after each merge, "
          "so earlier validation documents are now trained on; give --split-by content",
          folder));
    }
    const Tally tally = read_report(source.layout).value_or(Report()).tally;
    const bool has_split = is_by_position && tally.records_split > 0;
    if (!has_split && tally.cuts == 0) continue;
    job.tell(fmt::format(
        "warning: long records of {} were stored as several documents ({}), so pieces of one "
        "record "
        "can be on both sides, and the validation loss will be too low; to avoid that, {}",
        folder, tally.cuts > 0 ? "cuts in long text" : "--overlong split",
        tally.cuts > 0 ? "convert the validation files on their own" : "give --split-by content"));
  }
}

void warn_of_inexact_mix(const ExportJob& job) {
  const std::optional<Mixture>& mixture = job.order.mixture();
  for (size_t i = 0; mixture && i < job.shares().size(); ++i) {
    const uint64_t target = mixture->target(i);
    const uint64_t tokens = job.shares()[i].exported.tokens;
    if (std::max(target, tokens) - std::min(target, tokens) <= target / 100) continue;
    job.tell(fmt::format(
        "warning: {} gives {} in place of {}, since documents are not cut; give more --tokens",
        job.sources[i].layout.folder().string(), format_count(tokens, "token"),
        format_count(target)));
  }
}

std::string describe_export(const ExportJob& job, const std::string& place) {
  const Amount total = job.total();
  std::string text =
      fmt::format("Exported {} and {} to {}\n", format_count(total.documents, "document"),
                  format_count(total.tokens, "token"), printable(place));
  if (job.options.pack) {
    text += fmt::format("Packed into {} of at most {}, {:.2f}% full\n",
                        format_count(job.written().sequences, "row"),
                        format_count(*job.options.pack, "token"), 100 * fill_of(job));
  }
  if (job.shares().size() == 1 && !job.options.is_mix()) return text;
  constexpr std::string_view kRow = "{:>15} {:>19} {:>7} {:>8}  {}\n";
  text += fmt::format(kRow, "Documents", "Tokens", "Share", "Epochs", "Dataset");
  for (size_t i = 0; i < job.shares().size(); ++i) {
    const auto& [exported, available] = job.shares()[i];
    text += fmt::format(kRow, format_count(exported.documents), format_count(exported.tokens),
                        fmt::format("{:.1f}%", 100 * share_of(exported.tokens, total.tokens)),
                        fmt::format("{:.2f}", share_of(exported.tokens, available)),
                        printable(job.sources[i].layout.folder().native()));
  }
  return text;
}

nlohmann::ordered_json export_totals(const ExportJob& job) {
  nlohmann::ordered_json json{{"format", job.options.format->name},
                              {"output", job.options.output.native()},
                              {"documents", job.total().documents},
                              {"tokens", job.total().tokens},
                              {"sequences", job.written().sequences}};
  if (job.options.pack) json["fill"] = fill_of(job);
  for (size_t i = 0; i < job.shares().size(); ++i) {
    const auto& [exported, available] = job.shares()[i];
    json["sources"].push_back({{"dataset", job.sources[i].layout.folder().native()},
                               {"digest", format_hash(job.sources[i].index.digest.value())},
                               {"documents", exported.documents},
                               {"tokens", exported.tokens},
                               {"epochs", share_of(exported.tokens, available)}});
  }
  return json;
}

}  // namespace tokenmill
