#pragma once

#include <algorithm>
#include <cstdint>

#include "cluster/exchange.hpp"
#include "curate/dedup/sketch_store.hpp"

namespace tokenmill {

/// How deduplication divides its memory. The division changes speed, never the result.
struct DedupMemory {
  static constexpr uint64_t kMinBatch = 2 * SketchStore::kTileUnits;
  static constexpr uint64_t kMinTable = 2 * Pages::kHugePage;

  static DedupMemory of(uint64_t spare, uint64_t ranks) {
    constexpr uint64_t kMaxBatch = 16 * SketchStore::kTileUnits;
    DedupMemory memory{std::clamp(spare / 8 / kBytesPerUnit, kMinBatch, kMaxBatch)};
    memory.table = saturating_sub(spare, memory.for_batches(ranks) + Pages::kHugePage);
    return memory;
  }

  /// The least `spare` that works.
  static uint64_t minimum(uint64_t ranks) {
    return DedupMemory{2 * kMinBatch}.for_batches(ranks) + kMinTable;
  }

  /// Room for a batch of keys with no priority, however they are spread over the ranks.
  [[nodiscard]] uint64_t step_words() const { return 3 * batch; }

  [[nodiscard]] uint64_t for_batches(uint64_t ranks) const {
    return batch * kBytesPerUnit + Exchange::memory_for(step_words(), ranks);
  }

  /// In units.
  uint64_t batch = 0;
  uint64_t table = 0;

 private:
  // A unit's entry, its sketch, its leader's sketch twice, and the lists that lead to them.
  static constexpr uint64_t kBytesPerUnit = 640;
};

}  // namespace tokenmill
