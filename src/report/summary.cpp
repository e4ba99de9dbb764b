#include "report/summary.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "core/extension_sizes.hpp"
#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "report/length_figures.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

std::string row(std::string_view label, const std::string& value) {
  return fmt::format("  {:<15}{}\n", label, value);
}

double ratio(uint64_t part, uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::string describe_marker(std::optional<TokenId> id, const std::string& token) {
  if (!id) return "none";
  return token.empty() ? fmt::format("id {}", *id)
                       : fmt::format("{} (id {})", printable(token), *id);
}

std::string describe_records(const Layout& layout, const Report& report) {
  const Tally& tally = report.tally;
  std::string text =
      row("Records",
          fmt::format("{} read, {} written, {} dropped", format_count(tally.records_read),
                      format_count(tally.records_written), format_count(tally.records_dropped())));
  for (size_t i = 0; i < kDropReasons.size(); ++i) {
    if (tally.dropped[i] == 0) continue;
    text += row("", fmt::format("{}: {}", kDropReasons[i].name, format_count(tally.dropped[i])));
  }
  if (tally.bad_records() + tally.damaged() > 0 && !report.is_dry_run()) {
    text += row("", "bad and damaged ones are listed in " + printable(layout.rejected().string()));
  }
  if (tally.records_dropped() > tally.bad_records() + tally.damaged() &&
      path_exists(layout.dropped())) {
    text += row(
        "", fmt::format("{} lists up to {} for each {}reason", printable(layout.dropped().string()),
                        format_count(RecordNotes::kMaxListed),
                        tally.bad_records() + tally.damaged() > 0 ? "other " : ""));
  }
  if (tally.cuts > 0) text += row("Long text", format_count(tally.cuts, "cut"));
  if (tally.records_truncated > 0)
    text += row("Truncated", format_count(tally.records_truncated, "record"));
  if (tally.records_split > 0) text += row("Split", format_count(tally.records_split, "record"));
  if (tally.placeholders_added > 0) {
    text += row("Placeholders", "put first in " + format_count(tally.placeholders_added, "record"));
  }
  if (tally.pairs_as_chosen > 0) {
    text += row("Chosen alone", format_count(tally.pairs_as_chosen, "pair"));
  }
  if (tally.replaced_characters > 0) {
    text += row("Replaced",
                format_count(tally.replaced_characters, "invalid character") + ", by U+FFFD");
  }
  return text;
}

std::string describe_curation(const Layout& layout, const Index& index, const Curation& curation) {
  const uint64_t removed = curation.removed.total();
  std::string text =
      row("Removed",
          fmt::format("{} ({:.1f}%), {}{}", format_count(removed, "document"),
                      100 * ratio(removed, removed + index.documents() - curation.pieces_added),
                      format_count(curation.tokens_removed, "token"),
                      curation.documents_cut > 0 ? " with what was cut off" : ""));
  for (size_t i = 0; i < kRemovalNames.size(); ++i) {
    const uint64_t count = curation.removed.by_reason[i];
    if (count > 0) text += row("", fmt::format("{}: {}", kRemovalNames[i], format_count(count)));
  }
  if (removed > 0 && path_exists(layout.removed()))
    text += row("", "they are listed in " + printable(layout.removed().string()));
  if (curation.documents_cut > 0)
    text += row("Cut", format_count(curation.documents_cut, "document"));
  for (const auto& [file, items, unchecked, found] : curation.benchmarks) {
    text += row(
        "Benchmark",
        fmt::format("{}: {} of {} found{}", printable(file), format_count(found),
                    format_count(items, "item"),
                    unchecked > 0 ? ", " + format_count(unchecked) + " too short to check" : ""));
  }
  for (const auto& [field, file, values, not_found] : curation.lists) {
    text +=
        row("List", fmt::format("{}: {} of {} found", printable(file),
                                format_count(values - not_found), format_count(values, "value")));
  }
  return text;
}

std::string describe_run(const Report& report) {
  const auto rate = static_cast<uint64_t>(static_cast<double>(report.bytes_converted) /
                                          std::max(report.seconds, 1e-6));
  std::string text = report.curation ? "" : row("Encoder", report.encoder);
  text +=
      row("Speed", fmt::format("{}/s ({} in {} on {})", format_size(rate),
                               format_size(report.bytes_converted), format_duration(report.seconds),
                               format_count(report.ranks, "rank")));
  if (report.parts_reused > 0) {
    text += row("Reused", format_count(report.parts_reused, "part") + " of earlier runs");
  }
  return text + row("Peak memory", fmt::format("{} in the largest rank (limit {})",
                                               format_size(report.peak_memory_bytes),
                                               format_size(report.memory_limit_bytes)));
}

std::string describe_cutoffs(const Report& report) {
  std::string text;
  for (size_t i = 0; i < kCutoffs.size(); ++i) {
    const CutoffLoss& loss = report.tally.cutoffs[i];
    text += fmt::format("  {:>21} {:>13} {:>13} {:>20}\n", format_count(kCutoffs[i]),
                        format_count(loss.samples_cut), format_count(loss.samples_dropped),
                        format_count(loss.trained_tokens));
    if (loss.samples_cut == 0) break;
  }
  text = fmt::format("\n  {:>21} {:>13} {:>13} {:>20}\n{}\n", "With --max-length", "Samples cut",
                     "and dropped", "Trained tokens lost", text);
  for (size_t i = 0; i < std::min<size_t>(report.longest.size(), 3); ++i) {
    const auto& [tokens, file, position] = report.longest[i];
    text += row(i == 0 ? "Longest" : "",
                fmt::format("{}: {}, position {}", format_count(tokens, "token"), printable(file),
                            position));
  }
  return text;
}

}  // namespace

std::string draw_histogram(std::span<const LengthBucket> bars, std::string_view title) {
  constexpr uint64_t kWidth = 24;
  LengthBucket all;
  uint64_t most = 0;
  for (const LengthBucket& bar : bars) {
    all.documents += bar.documents;
    all.tokens += bar.tokens;
    most = std::max(most, bar.documents);
  }
  std::string text = fmt::format("  {:>21} {:>13} {:>17}\n", title, "Documents", "Of tokens");
  for (const LengthBucket& bar : bars) {
    const std::string range = format_count(bar.shortest) + " - " + format_count(bar.longest);
    text +=
        fmt::format("  {:>21} {:>13} {:>5.1f}% {:>9.1f}%", range, format_count(bar.documents),
                    100 * ratio(bar.documents, all.documents), 100 * ratio(bar.tokens, all.tokens));
    if (bar.documents > 0) text += ' ' + std::string(divide_up(kWidth * bar.documents, most), '#');
    text += '\n';
  }
  return text;
}

std::string summarize(const Layout& layout, const Index& index,
                      const std::optional<Report>& report) {
  const uint64_t bytes =
      std::accumulate(index.shard_bytes.begin(), index.shard_bytes.end(), uint64_t{0});
  std::string text = fmt::format(
      "{}: {} in {}, digest {}\n", printable(layout.folder().string()), format_size(bytes),
      format_count(index.shard_names.size(), "shard"), format_hash(index.digest.value()));
  if (report && report->is_dry_run()) {
    text = fmt::format("{}: a dry run, which wrote no shards; the digest would be {}\n",
                       printable(layout.folder().string()), format_hash(index.digest.value()));
  }
  const bool is_text = index.kind == "text";
  text += row("Documents", format_count(index.documents()));
  if (index.kind == "preference") text += row("Pairs", format_count(index.documents() / 2));
  text += row("Tokens", format_count(index.tokens()));
  if (report && !is_text) {
    const uint64_t trained = report->tally.trained_tokens;
    text += row("Trained on", fmt::format("{} ({:.1f}%)", format_count(trained),
                                          100 * ratio(trained, index.tokens())));
  }
  if (report) text += describe_records(layout, *report);
  if (report && report->curation) text += describe_curation(layout, index, *report->curation);
  if (report && report->ignored_files > 0) {
    text += row("Ignored", format_count(report->ignored_files, "file") + " of unknown kinds");
    if (!report->ignored_bytes.empty()) text += row("", describe_extensions(report->ignored_bytes));
  }
  if (!index.field_names.empty()) {
    text += row("Fields", printable(fmt::format("{}", fmt::join(index.field_names, ", "))));
  }
  text += row("BOS", describe_marker(index.bos_id, report ? report->bos_token : ""));
  text += row("EOS", describe_marker(index.eos_id, report ? report->eos_token : ""));
  if (report) {
    const uint64_t unknown = report->tally.unknown_tokens;
    text += row("Unknown tokens", fmt::format("{} ({:.3f}%)", format_count(unknown),
                                              100 * ratio(unknown, index.tokens())));
  }
  const auto length = [&](uint64_t percent) { return format_percentile(index.histogram, percent); };
  text += row("Lengths", fmt::format("min {}, p50 {}, p90 {}, p99 {}, max {}", length(0),
                                     length(50), length(90), length(99), length(100)));
  TextSize converted;
  for (size_t i = 0; report && i < report->sources.size(); ++i)
    converted += report->sources[i].text;
  if (converted.tokens > 0)
    text += row("Text", fmt::format("{:.2f} bytes for each token", converted.bytes_per_token()));
  if (report && report->ranks > 0) text += describe_run(*report);
  text += '\n' + draw_histogram(length_buckets(index.histogram));
  if (is_text) return text;
  if (!std::ranges::equal(index.histogram.counts(), index.uncut_histogram.counts())) {
    text += '\n' + draw_histogram(length_buckets(index.uncut_histogram), "Before the cut");
  }
  return report ? text + describe_cutoffs(*report) : text;
}

}  // namespace tokenmill
