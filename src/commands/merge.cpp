#include "commands/merge.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "checkpoint/output_folder.hpp"
#include "checkpoint/shard_source.hpp"
#include "commands/merge/source.hpp"
#include "core/memory_budget.hpp"
#include "dataset/media_copies.hpp"
#include "dataset/uncut_lengths.hpp"
#include "pipeline/pass_options.hpp"
#include "pipeline/saved_options.hpp"
#include "storage/lease.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

void check_fits(Console& console, const MergeSource& source, std::span<const MergeSource> earlier) {
  if (earlier.empty()) return;
  const MergeSource& first = earlier.front();
  std::optional<std::string> difference = token_difference(source.index.job, first.index.job);
  if (source.index.kind != first.index.kind) difference = "is a " + source.index.kind + " dataset";
  if (difference) {
    throw Error("{} {}, unlike {}; convert one of them again with the other's options",
                source.layout.folder().string(), *difference, first.layout.folder().string());
  }
  for (const MergeSource& other : earlier) {
    if (other.index.digest != source.index.digest) continue;
    return console.message(fmt::format("warning: {} holds the same documents as {}; both are kept",
                                       source.layout.folder().string(),
                                       other.layout.folder().string()));
  }
}

std::vector<MergeSource> read_sources(Console& console, const MergeOptions& options) {
  std::vector<MergeSource> sources;
  uint64_t inputs = 0;
  for (const fs::path& folder : options.folders) {
    if (is_same_file(folder, options.output)) {
      throw Error("{} is both merged and the output; give a new --output, which takes links only",
                  folder.string());
    }
    MergeSource source{Layout(folder), read_index(Layout(folder)), inputs};
    check_fits(console, source, sources);
    inputs = source.new_begin(source.index.shard_names.size() - 1).input + 1;
    sources.push_back(std::move(source));
  }
  compare_sources(console, sources);
  return sources;
}

// A dataset whose report does not account for its documents is one source, named by its folder.
std::vector<SourceTotal> totals_in(const MergeSource& source, const std::optional<Report>& report) {
  if (report) {
    SourceTotal sum;
    for (const SourceTotal& total : report->sources) sum += total;
    if (sum.documents == source.index.documents() && sum.tokens == source.index.tokens()) {
      return report->sources;
    }
  }
  return {{source_name(source.layout.folder().native()), report ? report->input_files : 0,
           source.index.documents(), source.index.tokens()}};
}

// Clusters and benchmarks are left to the reports of the sources, whose documents they number.
void add_removals(const Curation& own, Report& report) {
  Curation& all = report.curation ? *report.curation : report.curation.emplace();
  all.removed += own.removed;
  all.removed_earlier += own.removed_earlier;
  all.tokens_removed += own.tokens_removed;
}

// Builds the index and the report from the shards' own entries. Their data is not read.
void add_up(const MergeSource& source, Index& index, Report& report) {
  for (size_t i = 0; i < source.index.shard_names.size(); ++i) {
    const fs::path path = source.layout.shard(source.index.shard_begin(i));
    const ShardReader shard(path, Fetch::without_bulk);
    ShardEntry entry = shard.entry();
    if (!source.index.records(i, entry)) {
      throw Error("{} is not the shard that the index records; see tokenmill verify",
                  path.string());
    }
    check_rejected_list(source.layout.rejected(source.index.shard_begin(i)), shard.tally());
    entry.part.begin = source.new_begin(i);
    index.add_shard(entry);
    const bool was_merged = !source.index.shard_sources.empty();
    index.shard_sources.push_back(
        was_merged ? source.index.shard_sources[i]
                   : absolute_path(fs::current_path(), source.layout.folder().native()));
    std::string folder = was_merged ? source.index.origin_folders[i] : "";
    if (source.has_ambiguous_origins) folder = ShardSource(shard).working_folder();
    index.origin_folders.push_back(std::move(folder));
    report.tally += shard.tally();
  }
  for (const std::string& name : source.index.field_names) {
    if (std::ranges::count(index.field_names, name) == 0) index.field_names.push_back(name);
  }
  index.histogram += source.index.histogram;
  index.uncut_histogram += source.index.uncut_histogram;
  const std::optional<Report> own = read_report(source.layout);
  std::vector<SourceTotal> totals = totals_in(source, own);
  for (SourceTotal& total : totals) {
    if (!source.has_ambiguous_origins || total.name.empty()) continue;
    total.name += fmt::format(" (in {})", source_name(source.layout.folder().native()));
  }
  report.sources.insert(report.sources.end(), totals.begin(), totals.end());
  if (own) {
    if (own->curation) add_removals(*own->curation, report);
    report.bos_token = own->bos_token;
    report.eos_token = own->eos_token;
    report.input_files += own->input_files;
    report.ignored_files += own->ignored_files;
    for (const auto& [extension, bytes] : own->ignored_bytes)
      report.ignored_bytes[extension] += bytes;
    for (const auto& [key, count] : own->unused_fields.counts())
      report.unused_fields.add(key, count);
    report.ignored_members.add_serialized(own->ignored_members.serialize());
    report.input_bytes += own->input_bytes;
    std::vector<LongDocument>& longest = report.longest;
    longest.insert(longest.end(), own->longest.begin(), own->longest.end());
    std::ranges::stable_sort(longest, std::greater(), &LongDocument::tokens);
    longest.resize(std::min(longest.size(), UncutLengths::kMaxLongest));
  }
}

// Marks the output as unfinished, and returns the shards of an earlier run that are still right.
std::vector<Position> keep_matching(const Layout& layout, const Index& index,
                                    std::span<const Position> found) {
  std::vector<Position> kept;
  std::vector<Position> stale;
  for (const Position begin : found) {
    const auto& names = index.shard_names;
    const auto name = std::lower_bound(names.begin(), names.end(), Layout::shard_name(begin));
    try {
      const bool matches =
          name != names.end() && *name == Layout::shard_name(begin) &&
          index.records(name - names.begin(),
                        ShardReader(layout.shard(begin), Fetch::without_bulk).entry());
      (matches ? kept : stale).push_back(begin);
    } catch (const Corruption&) {
      stale.push_back(begin);
    }
  }
  mark_unfinished(layout);
  remove_shards(layout, stale);
  return kept;
}

void link_shards(const MergeSource& source, const Layout& layout, std::span<const Position> kept) {
  for (size_t i = 0; i < source.index.shard_names.size(); ++i) {
    const Position from = source.index.shard_begin(i);
    const Position to = source.new_begin(i);
    if (path_exists(source.layout.rejected(from)) && !path_exists(layout.rejected(to))) {
      make_folder(layout.rejected());
      link_or_copy(source.layout.rejected(from), layout.rejected(to));
    }
    if (path_exists(source.layout.removed(from)) && !path_exists(layout.removed(to))) {
      make_folder(layout.removed());
      link_or_copy(source.layout.removed(from), layout.removed(to));
    }
    if (source.index.format_version > 1 && source.index.kind != "text") {
      link_media_copies(source.layout, ShardReader(source.layout.shard(from)), layout);
    }
    if (std::binary_search(kept.begin(), kept.end(), to)) continue;
    link_or_copy(source.layout.shard(from), layout.shard(to));
  }
}

void join_dropped_lists(std::span<const MergeSource> sources, const Layout& layout) {
  std::optional<PendingFile> joined;
  for (const MergeSource& source : sources) {
    if (!path_exists(source.layout.dropped())) continue;
    if (!joined) joined.emplace(layout.dropped());
    File::open(source.layout.dropped()).for_each_block([&](std::string_view block) {
      joined->append(block);
    });
  }
  if (joined) joined->commit();
}

}  // namespace

DatasetSummary merge(Console& console, const MergeOptions& options) {
  const std::vector<MergeSource> sources = read_sources(console, options);
  const Index& first = sources.front().index;
  Index index;
  index.kind = first.kind;
  index.vocab_size = first.vocab_size;
  index.bos_id = first.bos_id;
  index.eos_id = first.eos_id;
  Report report;
  std::vector<std::string> jobs;
  std::vector<std::string> digests;
  for (const MergeSource& source : sources) {
    add_up(source, index, report);
    jobs.push_back(source.index.job);
    digests.push_back(format_hash(source.index.digest.value()));
  }
  index.job = merged_options(jobs, digests);
  report.sources = rank_sources(report.sources);
  const std::vector<TokenizerFile> tokenizer = tokenizer_files_in(sources.front().layout);

  const Layout layout(options.output);
  make_folder(layout.folder());
  const Lease lease(layout.lock(), layout.folder());
  const InputList no_inputs;
  const std::vector<Position> found =
      claim_output(layout, JobIdentity(index.job, no_inputs), tokenizer, options.overwrite);
  const std::vector<Position> kept = keep_matching(layout, index, found);
  try {
    for (const MergeSource& source : sources) link_shards(source, layout, kept);
    if (path_exists(layout.rejected())) sync_folder(layout.rejected());
    if (path_exists(layout.removed())) sync_folder(layout.removed());
    sync_media_copies(layout);
    sync_folder(layout.shards());
  } catch (const Error&) {
    lease.check_afresh();
    throw;
  }

  lease.check_afresh();
  report.parts_reused = index.shard_names.size();
  report.peak_memory_bytes = peak_resident_memory();
  join_dropped_lists(sources, layout);
  write_report(layout, index, report);
  write_index(layout, index);
  return {layout, index, report};
}

Command merge_command() {
  return {"merge",
          "DIR... --output DIR",
          "Join datasets without tokenizing again.",
          {{.name = "output",
            .type = ValueType::folder,
            .placeholder = "DIR",
            .help = "the new dataset's folder; its shards are hard links where they can be",
            .effect = Effect::none,
            .letter = 'o'},
           *find_option(pass_option_table(), "overwrite")},
          [](OptionValues& values) {
            const std::vector<std::string>& folders = values.operands();
            if (folders.empty()) throw UsageError("no DIR is given; usage: {}", values.usage());
            values.require("output");
            const MergeOptions options{{folders.begin(), folders.end()},
                                       values.find("output")->output_path(),
                                       values.is_on("overwrite")};
            return on_leader([options](Console& console) {
              const DatasetSummary dataset = merge(console, options);
              return summarize(dataset.layout, dataset.index, dataset.report);
            });
          }};
}

}  // namespace tokenmill
