#include "curate/dedup/clusters.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <tuple>

#include "core/utf8.hpp"
#include "curate/dedup/batches.hpp"
#include "curate/dedup/unit_lookup.hpp"
#include "dataset/shard_walk.hpp"

namespace tokenmill {
namespace {

struct ClusterSize {
  uint64_t keeper = 0;
  uint64_t copies = 0;
};

bool is_larger(const ClusterSize& a, const ClusterSize& b) {
  return std::tie(b.copies, a.keeper) < std::tie(a.copies, b.keeper);
}

// A cluster only grows, so its last offer has its whole size.
void offer(ClusterSize size, std::vector<ClusterSize>& largest) {
  if (largest.size() == Curation::kMaxClusters && !is_larger(size, largest.back())) return;
  std::erase_if(largest, [&](const ClusterSize& old) { return old.keeper == size.keeper; });
  largest.insert(std::ranges::upper_bound(largest, size, is_larger), size);
  if (largest.size() > Curation::kMaxClusters) largest.pop_back();
}

// Replaces each unit by the end of its chain. A chain has at most one step for each round.
void follow_chains(const CurationJob& job, UnitLookup& lookup, std::vector<uint64_t>& ends) {
  const auto serve = [&](std::span<const uint64_t> units, auto /*times*/,
                         std::span<uint64_t> next) {
    const std::vector<uint64_t> slots = slots_of(job.sources, units);
    const std::vector<Fate> fates = job.verdicts.fates.gather(slots);
    std::vector<uint64_t> removed;
    for (size_t i = 0; i < slots.size(); ++i) {
      if (fates[i].is_duplicate()) removed.push_back(slots[i]);
    }
    const std::vector<uint64_t> matches = job.verdicts.matches.gather(removed);
    for (size_t i = 0, match = 0; i < units.size(); ++i) {
      next[i] = fates[i].is_duplicate() ? matches[match++] : units[i];
    }
  };
  std::vector<size_t> open(ends.size());
  std::iota(open.begin(), open.end(), size_t{0});
  while (job.context.world.max(open.size()) > 0) {
    std::vector<uint64_t> asked(open.size());
    for (size_t i = 0; i < open.size(); ++i) asked[i] = ends[open[i]];
    lookup.ask(asked, 1, serve);
    size_t still_open = 0;
    for (size_t i = 0; i < open.size(); ++i) {
      ends[open[i]] = lookup.answer(i).front();
      if (ends[open[i]] != asked[i]) open[still_open++] = open[i];
    }
    open.resize(still_open);
  }
}

// Returns the largest clusters whose keepers are this rank's.
std::vector<ClusterSize> note_keepers(const CurationJob& job, const DedupMemory& memory) {
  const World& world = job.context.world;
  Verdicts& verdicts = job.verdicts;
  Exchange exchange(world, memory.step_words());
  UnitLookup lookup(job.sources, exchange);
  std::vector<ClusterSize> largest;
  std::vector<uint64_t> slots;
  const auto add = [&](const Tile& tile) {
    for (size_t i = 0; i < tile.fates.size(); ++i) {
      if (tile.fates[i].is_duplicate()) slots.push_back(tile.shard.first_slot + tile.first + i);
    }
    return slots.size() + SketchStore::kTileUnits <= memory.batch;
  };
  for_each_batch(job, job.sources.own_curated(), add, [&] {
    std::vector<uint64_t> keepers;
    world.together([&] { keepers = verdicts.matches.gather(slots); });
    follow_chains(job, lookup, keepers);
    world.together([&] {
      verdicts.keepers.update(slots, [&](size_t i, uint64_t& keeper) { keeper = keepers[i]; });
    });
    lookup.ask(keepers, 0, [&](auto units, auto times, auto /*answers*/) {
      verdicts.copies.update(slots_of(job.sources, units), [&](size_t i, uint64_t& copies) {
        offer({units[i], copies += times[i]}, largest);
      });
    });
    slots.clear();
  });
  return largest;
}

// On the keeper's rank: its position, file and first words, separated by NULs.
std::string describe_keeper(const CurationJob& job, uint64_t unit) {
  constexpr uint64_t kIds = 200;
  constexpr size_t kBytes = 300;
  const SourceShard& shard = job.sources.own_shard_of(unit);
  const std::unique_ptr<ShardReader> reader = job.sources.open(shard);
  const uint64_t document = (unit - shard.first_unit) * job.sources.documents_per_unit();
  const TokenTexts& texts = job.sources.load_texts(shard.dataset);
  std::string text;
  for (const uint64_t id : first_ids_of(*reader, document, kIds)) text += texts[id];
  text = repaired_utf8(trimmed(text));
  const Origin origin = reader->origin(document);
  const Index& index = job.sources.datasets()[shard.dataset].index;
  return fmt::format("{1}{0}{2}{0}{3}", '\0', origin.position,
                     index.origin_path(shard.number, origin.path),
                     text.substr(0, character_start(text, kBytes)));
}

}  // namespace

std::vector<Cluster> resolve_clusters(const CurationJob& job, const DedupMemory& memory) {
  const World& world = job.context.world;
  const Sources& sources = job.sources;
  std::vector<ClusterSize> largest;
  for (const ClusterSize size : world.gather(note_keepers(job, memory))) offer(size, largest);
  world.broadcast(largest);
  trim_heap();
  std::vector<std::string> descriptions(largest.size());
  world.together([&] {
    for (size_t i = 0; i < largest.size(); ++i) {
      const uint64_t keeper = largest[i].keeper;
      if (sources.shard_of(keeper).rank == world.rank())
        descriptions[i] = describe_keeper(job, keeper);
    }
  });
  std::vector<Cluster> clusters;
  for (size_t i = 0; i < largest.size(); ++i) {
    const SourceShard& shard = sources.shard_of(largest[i].keeper);
    std::string& description = descriptions[i];
    world.broadcast(description, shard.rank);
    const size_t file = description.find('\0') + 1;
    const size_t text = description.find('\0', file) + 1;
    clusters.push_back({.removed = largest[i].copies * sources.documents_per_unit(),
                        .kept = sources.document_of(largest[i].keeper),
                        .against = sources.is_curated(shard)
                                       ? ""
                                       : sources.datasets()[shard.dataset].layout.folder().string(),
                        .file = source_name(&description[file]),
                        .position = parse_count(description.substr(0, file - 1)).value_or(0),
                        .text = description.substr(text)});
  }
  return clusters;
}

}  // namespace tokenmill
