#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "curate/dedup/sketch_store.hpp"

namespace tokenmill {

/// A tile of one of this rank's shards.
struct Tile {
  const SourceShard& shard;
  /// In the shard.
  uint64_t first;
  std::span<const Fate> fates;
};

/// Goes through `shards` in batches, in step with the other ranks. `add` takes a tile into the
/// batch, and returns whether another tile would fit. `flush` handles the batch, and may
/// communicate: every rank calls it equally often, if need be with an empty batch.
inline void for_each_batch(const CurationJob& job, std::span<const SourceShard> shards,
                           const std::function<bool(const Tile&)>& add,
                           const std::function<void()>& flush) {
  const World& world = job.context.world;
  std::vector<Fate> fates;
  uint64_t first = 0;
  while (world.max(shards.size()) > 0) {
    world.together([&] {
      for (bool has_room = true; has_room && !shards.empty();) {
        const SourceShard& shard = shards.front();
        fates.resize(std::min(SketchStore::kTileUnits, shard.units - first));
        job.verdicts.fates.read(shard.first_slot + first, fates);
        if (!fates.empty()) has_room = add({shard, first, fates});
        first += fates.size();
        if (first < shard.units) continue;
        first = 0;
        shards = shards.subspan(1);
      }
    });
    flush();
  }
}

inline std::vector<uint64_t> slots_of(const Sources& sources, std::span<const uint64_t> units) {
  std::vector<uint64_t> slots(units.size());
  std::ranges::transform(units, slots.begin(),
                         [&](uint64_t unit) { return sources.slot_of(unit); });
  return slots;
}

}  // namespace tokenmill
