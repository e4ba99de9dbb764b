// What report.html says: a function for each of its cards.

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "core/extension_sizes.hpp"
#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "report/charts.hpp"
#include "report/curation_cards.hpp"
#include "report/html.hpp"
#include "report/length_figures.hpp"
#include "report/page_style.hpp"
#include "report/report.hpp"

namespace tokenmill {
namespace {

// In full while that fits a headline.
std::string headline_count(uint64_t count) {
  const double billions = static_cast<double>(count) / 1e9;
  if (billions < 1) return format_count(count);
  return billions < 1000 ? fmt::format("{:.1f} billion", billions)
                         : fmt::format("{:.2f} trillion", billions / 1000);
}

Html headline_figures(const Index& index, const Report& report) {
  Html figures;
  const auto add = [&](const char* label, const std::string& value, const std::string& detail) {
    figures +=
        Html::of("<div><dt>{}</dt><dd>{}<small>{}</small></dd></div>\n", label, value, detail);
  };
  const Tally& tally = report.tally;
  add("Documents", headline_count(index.documents()),
      index.kind == "preference" ? "in " + format_count(index.documents() / 2, "pair")
                                 : "from " + format_count(report.input_files, "file"));
  add("Tokens", headline_count(index.tokens()),
      fmt::format("{:.1f} a document", share_of(index.tokens(), index.documents())));
  if (index.kind != "text") {
    add("Trained on", headline_count(tally.trained_tokens),
        format_share(share_of(tally.trained_tokens, index.tokens())) + " of tokens");
  }
  add("Dropped", headline_count(tally.records_dropped()),
      format_share(share_of(tally.records_dropped(), tally.records_read)) + " of records");
  if (const std::optional<Curation>& curation = report.curation) {
    const uint64_t removed = curation->removed.total();
    add("Removed", headline_count(removed),
        format_share(share_of(removed, removed + index.documents())) + " of documents");
  }
  add("On disk",
      format_size(std::accumulate(index.shard_bytes.begin(), index.shard_bytes.end(), uint64_t{0})),
      "in " + format_count(index.shard_names.size(), "shard"));
  if (report.ranks > 0) {
    const double rate =
        static_cast<double>(report.bytes_converted) / std::max(report.seconds, 1e-6);
    add("Time", format_duration(report.seconds),
        fmt::format("{}/s on {}", format_size(static_cast<uint64_t>(rate)),
                    format_count(report.ranks, "rank")));
  }
  return Html::of("<dl id=\"figures\">\n{}</dl>\n", figures);
}

Html lengths_card(const char* id, const char* title, const Histogram& lengths) {
  if (lengths.counts().empty()) return card(id, title, "The dataset has no documents.", {});
  const auto at = [&](uint64_t percent) { return format_percentile(lengths, percent); };
  Html body = length_chart(lengths);
  body += table_of({"Shortest", "Median", "90%", "99%", "Longest"},
                   table_row(at(0), at(50), at(90), at(99), at(100)));
  return card(id, title, "Documents by length in tokens, on a logarithmic axis.", body);
}

Html buckets_card(const Index& index) {
  Html rows;
  for (const LengthBucket& bucket : length_buckets(index.histogram)) {
    rows += table_row(
        fmt::format("{} to {}", format_count(bucket.shortest), format_count(bucket.longest)),
        format_count(bucket.documents), share_meter(share_of(bucket.tokens, index.tokens())));
  }
  if (index.histogram.counts().empty()) return {};
  return card("buckets", "Tokens by length",
              "How much of the data lies in documents of each length.",
              table_of({"Length", "Documents", "Of all tokens"}, rows));
}

Html kept_card(const Index& index) {
  if (index.histogram.counts().empty()) return {};
  Html rows;
  for (const Kept& kept : kept_at_cutoffs(index.histogram, index.tokens())) {
    const auto cell = [&](double share) {
      const std::string label = format_share(share);
      const bool is_bound = label.starts_with('<') || label.starts_with('>');
      return meter(kept.is_estimate && !is_bound ? '~' + label : label, share);
    };
    rows += table_row(format_count(kept.cutoff), cell(kept.whole_documents),
                      cell(kept.tokens_if_truncated), cell(kept.tokens_if_dropped));
  }
  return card(
      "kept", "Kept at each cutoff", "What is left if longer documents are truncated, or dropped.",
      table_of({"Cutoff", "Documents that fit", "Tokens if truncated", "Tokens if dropped"}, rows));
}

Html conversation_cards(const Index& index, const Report& report) {
  if (index.uncut_histogram.counts().empty()) return {};
  Html cards;
  if (!std::ranges::equal(index.histogram.counts(), index.uncut_histogram.counts())) {
    cards += lengths_card("uncut", "Lengths before the cut", index.uncut_histogram);
  }
  Html losses;
  for (size_t i = 0; i < kCutoffs.size(); ++i) {
    const CutoffLoss& loss = report.tally.cutoffs[i];
    losses += table_row(format_count(kCutoffs[i]), format_count(loss.samples_cut),
                        format_count(loss.samples_dropped), format_count(loss.trained_tokens));
    if (loss.samples_cut == 0) break;
  }
  cards += card(
      "cutoffs", "Cost of --max-length", "What each value would take from the whole conversations.",
      table_of({"Cutoff", "Samples cut", "Of those, dropped", "Trained tokens lost"}, losses));
  Html longest;
  for (const auto& [tokens, file, position] : report.longest) {
    longest += table_row(name_cell(file), position, format_count(tokens));
  }
  return cards += card("longest", "Longest conversations",
                       "Before any cut. A position is a byte offset, or a row of Parquet.",
                       table_of({"File", "Position", "Tokens"}, longest));
}

Html sources_card(const Index& index, const Report& report) {
  if (report.sources.empty()) return {};
  Html rows;
  for (const SourceTotal& source : report.sources) {
    rows += table_row(
        source_cell(source), format_count(source.documents), format_count(source.tokens),
        source.text.tokens > 0 ? fmt::format("{:.2f}", source.text.bytes_per_token()) : "",
        share_meter(share_of(source.tokens, index.tokens())));
  }
  return card("sources", "Totals by source",
              fmt::format("{} in {}.", format_size(report.input_bytes),
                          format_count(report.input_files, "input file")),
              table_of({"Source", "Documents", "Tokens", "Bytes a token", "Of all tokens"}, rows));
}

Html drops_card(const Tally& tally) {
  std::vector<size_t> reasons;
  for (size_t i = 0; i < kDropReasons.size(); ++i) {
    if (tally.dropped[i] > 0) reasons.push_back(i);
  }
  std::ranges::stable_sort(reasons, std::greater(), [&](size_t i) { return tally.dropped[i]; });
  Html rows;
  for (const size_t i : reasons) {
    rows += table_row(kDropReasons[i].name, format_count(tally.dropped[i]),
                      format_share(share_of(tally.dropped[i], tally.records_read)),
                      share_meter(share_of(tally.dropped[i], tally.records_dropped())));
  }
  const std::string note = fmt::format(
      "{} read, {} written, {} dropped.{}", format_count(tally.records_read, "record"),
      format_count(tally.records_written),
      reasons.empty() ? "none" : format_count(tally.records_dropped()),
      tally.bad_records() + tally.damaged() > 0 ? " Bad and damaged ones are listed in rejected/."
                                                : "");
  return card("drops", "Drops by reason", note,
              reasons.empty()
                  ? Html()
                  : table_of({"Reason", "Records", "Of all read", "Of all drops"}, rows));
}

Html ranks_card(const Report& report) {
  constexpr size_t kMaxListed = 8;
  const std::vector<double>& seconds = report.rank_seconds;
  if (seconds.empty() || seconds.size() != report.rank_bytes.size()) return {};
  std::vector<size_t> ranks(seconds.size());
  std::iota(ranks.begin(), ranks.end(), size_t{0});
  std::string note = "When each rank ended its work, from the start of the run.";
  Html body;
  if (ranks.size() > kMaxListed) {
    body = rank_chart(seconds);
    note +=
        " Ranks that share a column end within its pale part. Listed are the first, the median and "
        "the last to end.";
    std::ranges::stable_sort(ranks, {}, [&](size_t rank) { return seconds[rank]; });
    ranks = {ranks.front(), ranks[ranks.size() / 2], ranks.back()};
  }
  const double last = std::max(std::ranges::max(seconds), 1e-6);
  Html rows;
  for (const size_t rank : ranks) {
    rows += table_row(format_count(rank), format_size(report.rank_bytes[rank]),
                      meter(format_duration(seconds[rank]), seconds[rank] / last));
  }
  return card("ranks", "Time by rank", note,
              body += table_of({"Rank", "Converted", "Ended after"}, rows));
}

Html details_card(const Index& index, const Report& report) {
  Html rows;
  const auto add = [&](const char* label, std::string_view value) {
    rows += table_row(label, name_cell(value));
  };
  const auto add_if_any = [&](const char* label, uint64_t count) {
    if (count > 0) add(label, format_count(count));
  };
  const auto marker = [](std::optional<TokenId> id, const std::string& token) {
    return id ? fmt::format("{} (id {})", token, *id) : "none";
  };
  const Tally& tally = report.tally;
  add("Tokens", format_count(index.tokens()));
  add("Vocabulary", format_count(index.vocab_size));
  add("BOS", marker(index.bos_id, report.bos_token));
  add("EOS", marker(index.eos_id, report.eos_token));
  add("Unknown tokens", format_count(tally.unknown_tokens));
  add_if_any("Records truncated", tally.records_truncated);
  add_if_any("Records split", tally.records_split);
  add_if_any("Cuts in long text", tally.cuts);
  add_if_any("Characters replaced", tally.replaced_characters);
  add_if_any("Placeholders added", tally.placeholders_added);
  add_if_any("Pairs as chosen alone", tally.pairs_as_chosen);
  add_if_any("Answers whose header was cut", tally.headers_cut);
  add_if_any("Empty answers", tally.empty_answers);
  add_if_any("System messages left out", tally.system_left_out);
  add_if_any("Records with reasoning left out", tally.reasoning_left_out);
  add_if_any("Records with other text left out", tally.text_left_out);
  add_if_any("Records with results out of order", tally.results_out_of_order);
  add_if_any("Records with an answer not closed", tally.answers_not_closed);
  add_if_any("Records that spell a special token", tally.special_tokens_as_text);
  add_if_any("TSV records that may be several rows", tally.merged_rows);
  add_if_any("Kinds of unused keys", report.unused_fields.counts().size());
  add_if_any("Files ignored", report.ignored_files);
  if (!report.ignored_bytes.empty())
    add("Bytes ignored", describe_extensions(report.ignored_bytes));
  if (report.ranks > 0) {
    add_if_any("Shards of earlier runs", report.parts_reused);
    add("Encoder", report.encoder);
    add("Peak memory of a rank", fmt::format("{} of {}", format_size(report.peak_memory_bytes),
                                             format_size(report.memory_limit_bytes)));
  }
  return card("details", "Details",
              report.ranks > 0 ? "Of the dataset, and of the run that finished it."
                               : "The dataset was merged from others.",
              table_of({"Figure", "Value"}, rows));
}

Html options_card(const Index& index) {
  const auto job = nlohmann::ordered_json::parse(index.job, nullptr, false);
  if (!job.is_object()) return {};
  Html rows;
  for (const auto& option : job.items()) {
    const auto& value = option.value();
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (!text.empty()) rows += table_row(option.key(), name_cell(text));
  }
  return card("options", "Options", "Those that decide the content.",
              table_of({"Option", "Value"}, rows));
}

}  // namespace

std::string report_html(const Index& index, const Report& report) {
  Html cards;
  for (const Html& more :
       {funnel_card(index, report), curation_cards(report),
        lengths_card("lengths", "Lengths", index.histogram), buckets_card(index), kept_card(index),
        conversation_cards(index, report), sources_card(index, report), drops_card(report.tally),
        ranks_card(report), details_card(index, report), options_card(index)}) {
    cards += more;
  }
  const Html body = Html::of(
      "<header><h1>tokenmill report</h1><p>A {} dataset with the digest "
      "{}{}</p></header>\n{}<main>\n{}</main>",
      index.kind, format_hash(index.digest.value()),
      report.is_dry_run() ? ". This was a dry run, which wrote no shards." : "",
      headline_figures(index, report), cards);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tokenmill report</title>
<style>{}</style>
</head>
<body>
{}
</body>
</html>
)",
                     kPageStyle, body.markup());
}

}  // namespace tokenmill
