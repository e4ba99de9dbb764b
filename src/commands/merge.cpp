#include "commands/merge.hpp"

#include <algorithm>

#include "checkpoint/output_folder.hpp"
#include "checkpoint/output_lock.hpp"
#include "commands/console.hpp"
#include "core/hash.hpp"
#include "core/memory_budget.hpp"
#include "dataset/uncut_lengths.hpp"
#include "report/summary.hpp"

namespace tokenmill {
namespace {

struct Source {
  Layout layout;
  Index index;
  /// Added to the input numbers in its shards' names, so that they sort after the last source's.
  uint64_t first_input = 0;

  [[nodiscard]] Position new_begin(size_t shard) const {
    const Position begin = index.shard_begin(shard);
    return {first_input + begin.input, begin.offset};
  }
};

void check_fits(const Source& source, std::span<const Source> earlier) {
  if (earlier.empty()) return;
  const Source& first = earlier.front();
  std::optional<std::string> difference = token_difference(source.index.job, first.index.job);
  if (source.index.kind != first.index.kind) difference = "is a " + source.index.kind + " dataset";
  if (difference) {
    throw Error("{} {}, unlike {}; convert one of them again with the other's options",
                source.layout.folder().string(), *difference, first.layout.folder().string());
  }
  for (const Source& other : earlier) {
    if (other.index.digest != source.index.digest) continue;
    return print_message(fmt::format("warning: {} holds the same documents as {}; both are kept",
                                     source.layout.folder().string(),
                                     other.layout.folder().string()));
  }
}

std::vector<Source> read_sources(const MergeOptions& options) {
  std::vector<Source> sources;
  uint64_t inputs = 0;
  for (const fs::path& folder : options.folders) {
    std::error_code ignored;
    if (fs::equivalent(folder, options.output, ignored)) {
      throw Error("{} is both merged and the output; give a new --output, which takes links only",
                  folder.string());
    }
    Source source{Layout(folder), read_index(Layout(folder)), inputs};
    check_fits(source, sources);
    inputs = source.new_begin(source.index.shard_names.size() - 1).input + 1;
    sources.push_back(std::move(source));
  }
  return sources;
}

// A dataset whose report does not account for its documents is one source, named by its folder.
std::vector<SourceTotal> totals_in(const Source& source, const std::optional<Report>& report) {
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

// Builds the index and the report from the shards' own entries. Their data is not read.
void add_up(const Source& source, Index& index, Report& report) {
  for (size_t i = 0; i < source.index.shard_names.size(); ++i) {
    const fs::path path = source.layout.shard(source.index.shard_begin(i));
    const ShardReader shard(path);
    ShardEntry entry = shard.entry();
    if (!source.index.records(i, entry)) {
      throw Error("{} is not the shard that the index records; see tokenmill verify",
                  path.string());
    }
    check_rejected_list(source.layout.rejected(source.index.shard_begin(i)), shard.tally());
    entry.part.begin = source.new_begin(i);
    index.add_shard(entry);
    report.tally += shard.tally();
  }
  index.histogram += source.index.histogram;
  index.uncut_histogram += source.index.uncut_histogram;
  const std::optional<Report> own = read_report(source.layout);
  const std::vector<SourceTotal> totals = totals_in(source, own);
  report.sources.insert(report.sources.end(), totals.begin(), totals.end());
  if (own) {
    report.bos_token = own->bos_token;
    report.eos_token = own->eos_token;
    report.input_files += own->input_files;
    report.ignored_files += own->ignored_files;
    report.input_bytes += own->input_bytes;
    std::vector<LongDocument>& longest = report.longest;
    longest.insert(longest.end(), own->longest.begin(), own->longest.end());
    std::ranges::stable_sort(longest, std::greater(), &LongDocument::tokens);
    longest.resize(std::min(longest.size(), UncutLengths::kMaxLongest));
  }
}

// Of what an earlier run has put in the output, what is still wanted.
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
          index.records(name - names.begin(), ShardReader(layout.shard(begin)).entry());
      (matches ? kept : stale).push_back(begin);
    } catch (const Error&) {
      stale.push_back(begin);
    }
  }
  remove_shards(layout, stale);
  return kept;
}

void bring_over(const Source& source, const Layout& layout, std::span<const Position> kept) {
  for (size_t i = 0; i < source.index.shard_names.size(); ++i) {
    const Position from = source.index.shard_begin(i);
    const Position to = source.new_begin(i);
    if (fs::exists(source.layout.rejected(from)) && !fs::exists(layout.rejected(to))) {
      make_folder(layout.rejected());
      link_or_copy(source.layout.rejected(from), layout.rejected(to));
    }
    if (std::binary_search(kept.begin(), kept.end(), to)) continue;
    link_or_copy(source.layout.shard(from), layout.shard(to));
  }
}

}  // namespace

void merge(const MergeOptions& options) {
  const std::vector<Source> sources = read_sources(options);
  const Index& first = sources.front().index;
  Index index;
  index.kind = first.kind;
  index.vocab_size = first.vocab_size;
  index.bos_id = first.bos_id;
  index.eos_id = first.eos_id;
  Report report;
  std::vector<std::string> jobs;
  std::vector<std::string> digests;
  for (const Source& source : sources) {
    add_up(source, index, report);
    jobs.push_back(source.index.job);
    digests.push_back(format_hash(source.index.digest.value()));
  }
  index.job = merged_options(jobs, digests);
  report.sources = rank_sources(report.sources);
  const std::vector<TokenizerFile> tokenizer = tokenizer_files_in(sources.front().layout);

  const Layout layout(options.output);
  make_folder(layout.folder());
  const OutputLock lock(layout, OutputLock::Role::keeper);
  const InputList no_inputs;
  const std::vector<Position> found =
      claim_output(layout, JobIdentity(index.job, no_inputs), tokenizer, options.overwrite);
  mark_unfinished(layout);
  const std::vector<Position> kept = keep_matching(layout, index, found);
  try {
    for (const Source& source : sources) bring_over(source, layout, kept);
    if (fs::exists(layout.rejected())) sync_folder(layout.rejected());
    sync_folder(layout.shards());
  } catch (const Error&) {
    lock.check_afresh();
    throw;
  }

  lock.check();
  report.parts_reused = index.shard_names.size();
  report.peak_memory_bytes = peak_resident_memory();
  write_report(layout, index, report);
  write_index(layout, index);
  print_result(summarize(layout, index, report));
}

}  // namespace tokenmill
