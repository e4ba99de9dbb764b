#include "checkpoint/committed.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "checkpoint/job_options.hpp"
#include "checkpoint/shard_source.hpp"
#include "core/error.hpp"
#include "dataset/media_copies.hpp"
#include "input/work.hpp"
#include "storage/url.hpp"

namespace tokenmill {
namespace {

std::optional<ShardCopy> sound_shard(const Layout& layout, uint64_t folder, Position begin,
                                     ShardStandard standard) {
  // Refuses a folder or a pipe, which HDF5 would call damaged.
  const bool is_local = !is_url(layout.folder());
  if (is_local) File::open(layout.shard(begin));
  try {
    const ShardReader shard(layout.shard(begin), Fetch::without_bulk);
    if (shard.fingerprint() != standard.fingerprint || shard.entry().part.begin != begin) return {};
    shard.check(standard.vocab_size);
    const ShardSource source(shard);
    check_rejected_list(layout.rejected(begin), shard.tally());
    if (is_local) check_media_copies(layout, shard);
    return ShardCopy{shard.entry(), folder,
                     has_other_rules(shard.rules_revision(), source.options_json()),
                     shard.tally().damaged() > 0};
  } catch (const Corruption&) {
    return {};
  }
}

}  // namespace

std::vector<ShardCopy> check_shards(const Layout& layout, uint64_t folder,
                                    std::span<const Position> begins, ShardStandard standard,
                                    std::vector<StaleShard>& stale) {
  std::vector<ShardCopy> sound;
  for (const Position begin : begins) {
    if (const auto copy = sound_shard(layout, folder, begin, standard)) {
      sound.push_back(*copy);
    } else {
      stale.push_back({begin, StaleShard::Cause::damaged, folder});
    }
  }
  return sound;
}

std::vector<ShardCopy> choose_copies(std::vector<ShardCopy> copies,
                                     std::vector<StaleShard>& stale) {
  // Of those that begin together, the longest comes first.
  std::sort(copies.begin(), copies.end(), [](const ShardCopy& a, const ShardCopy& b) {
    return std::tie(a.entry.part.begin, b.entry.part.end, a.folder) <
           std::tie(b.entry.part.begin, a.entry.part.end, b.folder);
  });
  std::vector<ShardCopy> chosen;
  for (size_t first = 0, last = 0; first < copies.size(); first = last) {
    const ShardEntry& entry = copies[first].entry;
    while (last < copies.size() && copies[last].entry == entry) ++last;
    if (chosen.empty() || entry.part.begin >= chosen.back().entry.part.end) {
      chosen.push_back(copies[first + (last - first) * first / copies.size()]);
      continue;
    }
    for (size_t i = first; i < last; ++i) {
      stale.push_back({entry.part.begin, StaleShard::Cause::overlapping, copies[i].folder});
    }
  }
  return chosen;
}

std::vector<uint64_t> unverified_inputs(std::span<const ShardCopy> copies,
                                        const InputList& inputs) {
  std::vector<uint64_t> unverified;
  for (const ShardCopy& copy : copies) {
    const Part& part = copy.entry.part;
    for (uint64_t input = part.begin.input; input <= part.end.input; ++input) {
      if (!inputs.shape(input).is_sequential) continue;
      if (!unverified.empty() && unverified.back() == input) unverified.pop_back();
      if (copy.has_damage || part.end < inputs.end_of(input)) unverified.push_back(input);
    }
  }
  return unverified;
}

void adopt_shards(const Layout& layout, std::span<const Position> begins, const InputList& inputs,
                  std::span<const uint64_t> unverified, Committed& committed,
                  std::vector<StaleShard>& stale) {
  ExtentChecker checker(inputs);
  for (const Position begin : begins) {
    const ShardReader shard(layout.shard(begin), Fetch::without_bulk);
    if (const auto input = ShardSource(shard).changed_input(inputs, unverified, checker)) {
      stale.push_back({begin, StaleShard::Cause::changed_input, *input});
      continue;
    }
    shard.add_lengths_to(committed.histogram);
    committed.uncut.add(shard);
    committed.notes.add(shard);
    committed.shards.push_back(shard.entry());
    committed.tally += shard.tally();
  }
}

std::vector<Part> uncovered_by(std::span<ShardEntry> shards, const InputList& inputs) {
  std::sort(shards.begin(), shards.end(),
            [](const auto& a, const auto& b) { return a.part.begin < b.part.begin; });
  std::vector<Part> done;
  for (const ShardEntry& shard : shards) {
    if (!done.empty() && shard.part.begin < done.back().end) {
      throw Error("{} overlaps the shard before it; run the same command again",
                  Layout::shard_name(shard.part.begin));
    }
    done.push_back(shard.part);
  }
  return uncovered(inputs, done);
}

}  // namespace tokenmill
