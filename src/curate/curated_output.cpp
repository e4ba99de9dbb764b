#include "curate/curated_output.hpp"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "checkpoint/output_folder.hpp"
#include "core/machine.hpp"
#include "curate/dedup/sketch_store.hpp"
#include "curate/removal_list.hpp"
#include "curate/source_losses.hpp"
#include "dataset/media_copies.hpp"
#include "dataset/shard_subset.hpp"
#include "pipeline/remote_use.hpp"
#include "pipeline/totals.hpp"
#include "storage/scratch.hpp"

namespace tokenmill {
namespace {

struct NumberedEntry {
  uint64_t number = 0;
  ShardEntry entry;
};

/// What a rank's shards add up to.
struct KeptTotals {
  explicit KeptTotals(std::span<const SourceTotal> sources) : losses(sources) {}

  std::vector<NumberedEntry> shards;
  Tally tally;
  Histogram histogram;
  RemovalCounts removed;
  SourceLosses losses;
  uint64_t cut = 0;
  uint64_t lost_rests = 0;
};

struct ShardVerdict {
  Subset subset;
  RemovalCounts removed;
};

ShardVerdict list_removals(const CurationJob& job, const SourceShard& shard,
                           const ShardReader& reader, std::span<const BenchmarkTotal> benchmarks,
                           KeptTotals& totals) {
  ShardVerdict verdict;
  const LengthLimit& limit = verdict.subset.limit = job.options.limit;
  verdict.subset.eos = job.sources.curated().index.eos_id;
  verdict.subset.keep.reserve(reader.entry().documents);
  RemovalList list(job, shard, benchmarks);
  size_t source = 0;
  walk_origins(reader, [&](const OriginRow& origin) {
    if (origin.is_new_path) source = totals.losses.source_of(origin.path);
    const Fate fate = list.add(origin);
    verdict.subset.keep.push_back(!fate.is_removed());
    if (fate.is_removed()) {
      totals.losses.add(source, origin.tokens, false);
      ++verdict.removed.by_reason[static_cast<size_t>(fate.reason())];
    } else {
      totals.cut += limit.cuts(origin.tokens) ? 1 : 0;
      totals.lost_rests += limit.pieces_of(origin.tokens).lose_rest ? 1 : 0;
      limit.for_each_piece(origin.tokens, [&](uint64_t tokens) {
        totals.losses.add(source, tokens, true);
        totals.histogram.add(tokens);
      });
    }
  });
  list.commit();
  totals.removed += verdict.removed;
  return verdict;
}

Index index_of(const Index& source, const std::string& job, std::vector<NumberedEntry> shards,
               Histogram histogram) {
  Index index;
  index.kind = source.kind;
  index.vocab_size = source.vocab_size;
  index.bos_id = source.bos_id;
  index.eos_id = source.eos_id;
  index.job = job;
  index.field_names = source.field_names;
  index.shard_sources = source.shard_sources;
  index.origin_folders = source.origin_folders;
  index.histogram = std::move(histogram);
  index.uncut_histogram = source.uncut_histogram;
  std::ranges::sort(shards, {}, &NumberedEntry::number);
  for (auto& [number, entry] : shards) {
    entry.part.begin = source.shard_begin(number);  // A merge has renamed its shards.
    index.add_shard(entry);
  }
  return index;
}

void refuse_to_replace(const Layout& layout, const JobIdentity& job) {
  if (!path_exists(layout.index()) || !JobIdentity::is_saved_at(layout.job())) return;
  if (const std::optional<std::string> difference = job.difference_from(layout.job())) {
    throw Error("{} {}, and a dry run never replaces a dataset; give another --output",
                layout.folder().string(), *difference);
  }
}

}  // namespace

CuratedOutput::CuratedOutput(const Context& context, const CurateOptions& options,
                             const Sources& sources, std::string job)
    : context_(context),
      options_(options),
      sources_(sources),
      job_(std::move(job)),
      fingerprint_(hash_bytes(job_)),
      output_(context.world, options.output) {
  const World& world = context.world;
  const Layout& layout = output_.layout();
  world.together([&] {
    if (!output_.ranks().is_leader()) return;
    const InputList no_inputs;
    const JobIdentity identity(job_, no_inputs);
    if (options.is_dry_run) refuse_to_replace(layout, identity);
    claim_output(layout, identity, tokenizer_files_in(sources.curated().layout),
                 options.output.overwrite);
  });
  bool is_done = true;
  world.together([&] {
    for (const SourceShard& shard : sources.own_curated()) {
      if (is_sound(shard)) reused_.insert(shard.number);
    }
    is_done = reused_.size() == sources.own_curated().size();
    if (!world.is_leader()) return;
    is_done = is_done && path_exists(layout.report()) && path_exists(layout.report_page());
    try {
      is_done = is_done && path_exists(layout.index()) && read_index_alone(layout).job == job_ &&
                read_report(layout);
    } catch (const Corruption&) {
      is_done = false;
    }
  });
  is_complete_ = world.min(is_done ? 1 : 0) == 1;
  world.together([&] {
    if (!is_complete_ && output_.ranks().is_leader()) mark_unfinished(layout);
  });
}

bool CuratedOutput::is_sound(const SourceShard& shard) const {
  const Layout& layout = output_.layout();
  const Position begin = sources_.begin_of(shard);
  if (!path_exists(layout.shard(begin))) return false;
  try {
    const ShardReader written(layout.shard(begin), Fetch::without_bulk);
    if (written.fingerprint() != fingerprint_) return false;
    if (written.entry().part != sources_.open(shard, Fetch::without_bulk)->entry().part)
      return false;
    written.check(sources_.curated().index.vocab_size);
    check_rejected_list(layout.rejected(begin), written.tally());
    check_list(layout.removed(begin), RemovalCounts::of(written).total(), "removed document");
    check_media_copies(layout, written);
    return true;
  } catch (const Corruption&) {
    return false;
  }
}

std::optional<DatasetSummary> CuratedOutput::summary() const {
  std::optional<DatasetSummary> dataset;
  const Layout& layout = output_.layout();
  context_.world.on_leader([&] {
    dataset = {layout, read_index_alone(layout), read_report(layout)};
  });
  return dataset;
}

void CuratedOutput::warn_of_full_disk() const {
  const World& world = context_.world;
  const Layout& layout = output_.layout();
  if (is_url(layout.folder())) {
    return world.on_leader([&] {
      announce_scratch(context_.console,
                       "the sketches are kept, and two shards of each rank wait,");
    });
  }
  uint64_t needed = 0;
  if (options_.dedup) {
    needed =
        sources_.own_units() * SketchColumns::of(options_, sources_).count() * sizeof(uint64_t);
  }
  for (const SourceShard& shard : sources_.own_curated()) {
    if (!options_.is_dry_run) needed += sources_.bytes_of(shard);
  }
  needed = output_.ranks().sum(needed);
  world.together([&] {
    // An earlier run has written an unknown share of it.
    if (!output_.ranks().is_leader() || path_exists(layout.checkpoints()) || !reused_.empty())
      return;
    const uint64_t free = free_space(layout.folder()).value_or(needed);
    if (needed <= free) return;
    context_.console.message(fmt::format(
        "warning: up to {} will be written to {}{}, which has {} free; make room, or the run stops "
        "when it is full and goes on when run again",
        format_size(needed), layout.folder().string(),
        output_.folders() > 1 ? " on " + host_name() : "", format_size(free)));
  });
}

// Checkpoints are read in small pieces, so for S3 they stay in the scratch folder.
fs::path CuratedOutput::make_work_folder() const {
  fs::path folder;
  context_.world.together([&] {
    folder = is_url(options_.output.folder) ? new_scratch_path().parent_path()
                                            : output_.layout().checkpoints();
    make_folder(folder);
  });
  return folder;
}

void CuratedOutput::remove_work_folder() const {
  context_.world.together([&] {
    if (output_.ranks().is_leader()) remove_checkpoints(output_.layout());
  });
}

void CuratedOutput::copy_dropped_list() const {
  const SourceDataset& source = sources_.curated();
  if (context_.world.rank() != source.index_rank || !path_exists(source.layout.dropped())) return;
  PendingFile copy(output_.layout().dropped());
  File::open(source.layout.dropped()).for_each_block([&](std::string_view block) {
    copy.append(block);
  });
  copy.commit();
}

std::optional<DatasetSummary> CuratedOutput::write(const CurationJob& job, Report report) {
  const World& world = context_.world;
  const Layout& layout = output_.layout();
  const SourceDataset& source = sources_.curated();
  Curation& curation = report.curation.value();
  KeptTotals totals(report.sources);
  SubsetWriter writer(source.layout, layout, fingerprint_);
  uint64_t bytes = 0;
  for_each_shard(job, sources_.own_curated(), [&](const SourceShard& shard) {
    output_.check_lease();
    const Position begin = sources_.begin_of(shard);
    const bool is_reused = reused_.contains(shard.number);
    const auto reader = sources_.open(shard, is_reused ? Fetch::without_bulk : Fetch::whole);
    const auto [subset, removed] = list_removals(job, shard, *reader, curation.benchmarks, totals);
    SubsetTotals kept;
    if (is_reused) {
      const ShardReader written(layout.shard(begin), Fetch::without_bulk);
      kept = {written.entry(), written.tally()};
    } else if (options_.is_dry_run) {
      kept = measure_subset(*reader, subset);
    } else {
      if (path_exists(layout.shard(begin))) remove_shards(layout, {&begin, 1});
      kept = writer.write(*reader, begin, subset, removed);
    }
    totals.shards.push_back({shard.number, kept.entry});
    totals.tally += kept.tally;
    bytes += sources_.bytes_of(shard);
  });
  world.together([&] {
    writer.wait_for_disk();
    if (!options_.is_dry_run) copy_dropped_list();
  });

  std::vector<NumberedEntry> shards = world.gather(totals.shards);
  world.sum(totals.histogram.all_counts());
  world.sum(totals.removed.by_reason);
  curation.removed = totals.removed;
  curation.documents_cut = world.sum(totals.cut);
  const uint64_t lost_rests = world.sum(totals.lost_rests);
  report.tally = total_of(world, totals.tally);
  report.sources = totals.losses.total(world);
  report.ranks = world.size();
  report.rank_bytes = world.gather(std::vector{bytes});
  report.rank_seconds = world.gather(std::vector{context_.seconds()});
  report.bytes_converted = world.sum(bytes);
  report.parts_reused = world.sum(reused_.size());
  report.memory_limit_bytes = job.budget.limit();
  report.peak_memory_bytes = world.max(peak_resident_memory());
  std::optional<DatasetSummary> dataset;
  world.on_leader([&] {
    Index index = index_of(source.index, job_, std::move(shards), std::move(totals.histogram));
    if (index.documents() == 0) {
      throw Error(
          "every document would be removed, as {} lists; check the options, and add --overwrite",
          layout.removed().string());
    }
    curation.pieces_added = index.documents() + curation.removed.total() - source.index.documents();
    if (lost_rests > 0) {
      context_.console.message(fmt::format(
          "warning: in {}, the last piece is shorter than --min-length, and was dropped",
          format_count(lost_rests, "document")));
    }
    curation.tokens_removed = source.index.tokens() - index.tokens();
    report.seconds = context_.seconds();
    output_.check_lease_afresh();
    write_report(layout, index, report);
    if (!options_.is_dry_run) write_index(layout, index);
    dataset = {layout, std::move(index), std::move(report)};
  });
  return dataset;
}

}  // namespace tokenmill
