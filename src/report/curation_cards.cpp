#include "report/curation_cards.hpp"

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/numbers.hpp"

namespace tokenmill {
namespace {

Html loss_card(const Report& report) {
  std::vector<SourceTotal> sources = report.sources;
  std::ranges::stable_sort(sources, std::greater(), &SourceTotal::removed);
  Html rows;
  for (const SourceTotal& source : sources) {
    const uint64_t before = source.documents + source.removed;
    rows += table_row(source_cell(source), format_count(before), format_count(source.removed),
                      share_meter(share_of(source.removed, before)));
  }
  if (sources.empty()) return {};
  return card("loss", "Loss by source", "The documents that curate removed from each source.",
              table_of({"Source", "Documents", "Removed", "Of the source"}, rows));
}

Html clusters_card(const Curation& curation) {
  if (curation.largest_clusters.empty()) return {};
  Html rows;
  for (const Cluster& cluster : curation.largest_clusters) {
    std::string line = cluster.text;
    std::ranges::replace_if(
        line, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
    const std::string origin =
        fmt::format("{}{}, position {}", cluster.against.empty() ? "" : cluster.against + ": ",
                    cluster.file, cluster.position);
    rows += table_row(Html::of("{}<small>{}</small>", name_cell(line), name_cell(origin)),
                      cluster.kept, format_count(cluster.removed));
  }
  return card("clusters", "Largest clusters",
              "The start of each kept document, and its number in the source. removed/ lists every "
              "duplicate.",
              table_of({"Kept", "Document", "Duplicates removed"}, rows));
}

Html benchmarks_card(const Curation& curation) {
  constexpr size_t kMaxListed = 100;
  if (curation.benchmarks.empty()) return {};
  std::vector<BenchmarkTotal> totals = curation.benchmarks;
  std::ranges::stable_sort(totals, std::greater(), &BenchmarkTotal::found);
  totals.resize(std::min(totals.size(), kMaxListed));
  Html rows;
  for (const auto& [file, items, unchecked, found] : totals) {
    rows += table_row(name_cell(file), format_count(items), format_count(unchecked),
                      format_count(found), share_meter(share_of(found, items)));
  }
  return card("benchmarks", "Benchmarks",
              "The items that some document contained. An unchecked item is too short to look for.",
              table_of({"File", "Items", "Unchecked", "Found", "Of all items"}, rows));
}

}  // namespace

Html funnel_card(const Index& index, const Report& report) {
  const Tally& tally = report.tally;
  if (tally.records_dropped() == 0 && !report.curation) return {};
  Html rows;
  uint64_t left = 0;
  uint64_t whole = 0;
  const auto begin = [&](std::string_view label, uint64_t count) {
    whole = left = count;
    rows += table_row(label, "", format_count(left), share_meter(1));
  };
  const auto take = [&](std::string_view label, uint64_t count) {
    if (count == 0) return;
    left = saturating_sub(left, count);
    rows += table_row(label, format_count(count), format_count(left),
                      share_meter(share_of(left, whole)));
  };
  begin("Records read", tally.records_read);
  for (size_t i = 0; i < kDropReasons.size(); ++i) take(kDropReasons[i].name, tally.dropped[i]);

  const Curation curation = report.curation.value_or(Curation());
  const uint64_t documents =
      index.documents() + curation.removed.total() + curation.removed_earlier.total();
  // A pair, or a record that was split, gives several documents.
  if (documents != left) begin("Documents made", documents);
  for (const RemovalCounts* counts : {&curation.removed_earlier, &curation.removed}) {
    for (const Removal reason :
         {Removal::contaminated, Removal::where, Removal::listed, Removal::exact_duplicate,
          Removal::near_duplicate, Removal::too_short, Removal::too_long}) {
      const auto i = static_cast<size_t>(reason);
      take(fmt::format("{}{}", kRemovalNames[i], counts == &curation.removed ? "" : " (earlier)"),
           counts->by_reason[i]);
    }
  }
  rows += table_row("Documents kept", "", format_count(left), share_meter(share_of(left, whole)));
  return card("funnel", "Funnel", "From the records read to the documents kept.",
              table_of({"Step", "Lost", "Left", "Share left"}, rows));
}

Html curation_cards(const Report& report) {
  if (!report.curation) return {};
  Html cards = loss_card(report);
  cards += clusters_card(*report.curation);
  return cards += benchmarks_card(*report.curation);
}

}  // namespace tokenmill
