#include "curate/curation_plan.hpp"

#include <fmt/ranges.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <nlohmann/json.hpp>
#include <string_view>

#include "checkpoint/job_options.hpp"
#include "curate/dedup/dedup_memory.hpp"
#include "curate/words/word_scanner.hpp"
#include "dataset/column_reader.hpp"
#include "report/html.hpp"

namespace tokenmill {
namespace {

void announce_job(const Context& context, const Sources& sources, const MemoryBudget& budget) {
  const Index& index = sources.curated().index;
  const World& world = context.world;
  context.console.message(fmt::format(
      "{} in {}; {} on {}, with {} of memory each", format_count(index.documents(), "document"),
      format_count(index.shard_names.size(), "shard"), format_count(world.size(), "rank"),
      format_count(world.hosts(), "host"), format_size(budget.limit())));
}

void check_against_dataset(const CurateOptions& options, const SourceDataset& dataset) {
  const std::string folder = dataset.layout.folder();
  const std::vector<std::string>& names = dataset.index.field_names;
  const auto require_field = [&](const std::string& field, std::string_view flag) {
    if (std::ranges::count(names, field) > 0) return;
    throw Error(
        "{} has no kept field \"{}\" (found {}); {} needs a field that convert stored with "
        "--keep-field",
        folder, field, names.empty() ? "none" : fmt::format("\"{}\"", fmt::join(names, "\", \"")),
        flag);
  };
  if (!options.prefer.empty()) require_field(options.prefer, "--prefer");
  for (const Condition& condition : options.conditions) require_field(condition.field(), "--where");
  for (const ListOption& list : options.lists) require_field(list.field, "--remove");
  if (dataset.index.kind != "text" && options.limit.cuts(UINT64_MAX)) {
    throw Error("{} has conversations, which only convert can cut; give --overlong drop", folder);
  }
}

void warn_of_limits(Console& console, const CurateOptions& options, const Sources& sources,
                    const Benchmarks& benchmarks, const Report& report) {
  const Index& index = sources.curated().index;
  const bool is_near = options.dedup == Dedup::near;
  if (is_near && index.kind != "text") {
    console.message(
        "warning: conversations share their template and system prompt, so --dedup near removes "
        "only their exact duplicates");
  }
  const double unknown = share_of(report.tally.unknown_tokens, index.tokens());
  if (unknown > 0.01) {
    console.message(
        fmt::format("warning: {} of the tokens are unknown to the tokenizer, and texts that differ "
                    "only there count as the same",
                    format_share(unknown)));
  }
  for (const SourceDataset& other : sources.datasets()) {
    const std::vector<std::string> keys{"max-length", "overlong", "system", "train-on-prompt",
                                        "mask-history"};
    if (const auto difference = difference_under(keys, other.index.job, index.job)) {
      console.message(fmt::format(
          "warning: {} {}, unlike {}, so copies of one record may not match; convert both with the "
          "same options",
          other.layout.folder().string(), *difference, sources.curated().layout.folder().string()));
    }
    if (other.has_same_ids) continue;
    console.message(
        fmt::format("{} has other ids, so it is compared by words alone: its copies count as near "
                    "duplicates, and texts of under five words are not matched",
                    other.layout.folder().string()));
  }
  for (const BenchmarkTotal& total : benchmarks.totals) {
    if (total.unchecked == 0) continue;
    console.message(
        fmt::format("warning: in {}, {} of {} are too short to look for, and are not checked",
                    total.file, format_count(total.unchecked), format_count(total.items, "item")));
  }
}

}  // namespace

Report starting_report(const World& world, const Sources& sources, const CurateOptions& options) {
  const SourceDataset& source = sources.curated();
  std::string text;
  world.together([&] {
    if (world.rank() == source.index_rank && path_exists(source.layout.report()))
      text = read_file(source.layout.report());
  });
  world.broadcast(text, source.index_rank);
  Report report;
  world.together([&] {
    if (!text.empty()) report = parse_report(text, source.layout.report());
  });
  Curation curation;
  curation.is_dry_run = options.is_dry_run;
  if (report.curation) {
    curation.removed_earlier = report.curation->removed_earlier;
    curation.removed_earlier += report.curation->removed;
  }
  report.curation = curation;
  return report;
}

void require_spare(const World& world, const MemoryBudget& budget, uint64_t needed) {
  world.together([&] {
    if (budget.spare() < needed) budget.refuse("this job", needed);
  });
}

uint64_t reserve_memory(const World& world, const CurateOptions& options, const Sources& sources,
                        MemoryBudget& budget) {
  uint64_t vocab_size = 0;
  uint64_t shard_units = 0;
  uint64_t to_load = 0;
  for (const SourceDataset& dataset : sources.datasets())
    vocab_size = std::max(vocab_size, dataset.index.vocab_size);
  for (const SourceShard& shard : sources.own_curated())
    shard_units = std::max(shard_units, shard.units);
  world.together([&] { to_load = sources.memory_to_load_texts(); });
  // The tokens' texts, a bit for each document of a shard, and what MPI keeps after an exchange.
  budget.charge(24 * vocab_size + world.max(shard_units) / 4);
  const bool reads_words = options.dedup || !options.benchmarks.empty();
  to_load = world.max(to_load);
  uint64_t needed = reads_words ? std::max(to_load, WordScanner::memory_for(vocab_size)) : 0;
  needed = std::max(needed, options.lists.empty() ? 0 : kMinListMemory);
  budget.charge(options.conditions.size() * ColumnReader::kMemory);
  if (options.dedup) {
    needed = std::max(needed + Exchange::memory_for(0, world.size()),
                      DedupMemory::minimum(world.size()));
  }
  budget.advise_spare(needed);
  require_spare(world, budget, needed);
  return needed;
}

void check_options(const Context& context, const CurateOptions& options, const Sources& sources,
                   const Benchmarks& benchmarks, const Report& report, const MemoryBudget& budget) {
  context.world.on_leader([&] {
    check_against_dataset(options, sources.curated());
    announce_job(context, sources, budget);
    warn_of_limits(context.console, options, sources, benchmarks, report);
  });
}

// Paths are left out, so that the datasets and the benchmarks may be moved.
std::string curation_identity(const CurateOptions& options, const Sources& sources,
                              const Benchmarks& benchmarks, std::span<const ValueList> lists) {
  const Index& index = sources.curated().index;
  const size_t against = sources.datasets().size() - 1;
  nlohmann::ordered_json step{{"source_digest", format_hash(index.digest.value())},
                              {"source_xxh3", format_hash(sources.checksum(against))}};
  if (options.dedup) step["dedup"] = kDedupNames[static_cast<size_t>(*options.dedup)];
  if (options.dedup == Dedup::near) step["threshold"] = options.threshold;
  if (options.folds_numbers) step["fold-numbers"] = true;
  for (size_t i = 0; i < against; ++i) step["against"].push_back(format_hash(sources.checksum(i)));
  if (!options.prefer.empty()) step["prefer"] = options.prefer;
  if (!options.benchmarks.empty()) {
    step["benchmark-rule"] = kBenchmarkRuleNames[static_cast<size_t>(options.benchmark_rule)];
    step["benchmark-field"] = options.benchmark_fields;
    step["benchmark"] = format_hash(benchmarks.hash);
  }
  for (const Condition& condition : options.conditions) step["where"].push_back(condition.text());
  for (size_t i = 0; i < lists.size(); ++i)
    step["remove"].push_back(
        fmt::format("{}={}", options.lists[i].field, format_hash(lists[i].hash)));
  if (options.limit.min > 0) step["min-length"] = options.limit.min;
  if (options.limit.max) {
    step["max-length"] = *options.limit.max;
    step["overlong"] = kOverlongNames[static_cast<size_t>(options.limit.overlong)];
  }
  return curated_options(index.job, step);
}

std::vector<BenchmarkTotal> share_totals(const World& world,
                                         const std::vector<BenchmarkTotal>& totals) {
  std::vector<BenchmarkTotal> shared = totals;
  shared.resize(world.from_leader(totals.size()));
  for (BenchmarkTotal& total : shared) {
    world.broadcast(total.file);
    total.items = world.from_leader(total.items);
  }
  return shared;
}

std::vector<std::string> warnings_about_removals(const Report& report) {
  constexpr size_t kMaxNamed = 5;
  std::vector<std::string> named;
  for (const SourceTotal& source : report.sources) {
    if (source.removed <= source.documents) continue;
    const std::string share =
        format_share(share_of(source.removed, source.removed + source.documents));
    const std::string_view others = report.sources.size() > 1 ? "the other sources" : "the dataset";
    named.push_back(fmt::format("{} of {}", share, source.name.empty() ? others : source.name));
  }
  if (named.empty()) return {};
  const bool has_more = named.size() > kMaxNamed;
  named.resize(std::min(named.size(), kMaxNamed));
  return {fmt::format(
      "warning: most documents of a source are removed: {}{}; see report.html and removed/",
      fmt::join(named, ", "), has_more ? " and more" : "")};
}

}  // namespace tokenmill
