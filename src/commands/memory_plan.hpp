#pragma once

#include <cstdint>
#include <optional>

#include "cluster/world.hpp"
#include "core/memory_budget.hpp"
#include "input/input_list.hpp"

namespace tokenmill {

/// A budget that is charged with the program and `MemoryShares::min_memory`. All ranks get the
/// same, so that the limit which one of them names does for all.
MemoryBudget starting_budget(const World& world, std::optional<uint64_t> limit);

/// How a converting rank divides its memory. The division changes speed and the size of shards,
/// never content.
struct MemoryShares {
  /// The sum of the shares when nothing is spare.
  static uint64_t min_shares();

  /// What the stages take with the least shares: charge it before asking for shares.
  static uint64_t min_memory();

  /// What the leader takes to keep track of shards, at the start and in the final step.
  static uint64_t memory_to_index(uint64_t shards);

  /// The shares when `spare` is left over after `min_memory`.
  static MemoryShares of(uint64_t spare);

  /// The least `spare` whose share for records is `records`.
  static uint64_t spare_for(uint64_t records);

  /// The word cache for so many bytes of text. A larger one only costs the time to clear it.
  [[nodiscard]] uint64_t cache_for(uint64_t bytes) const;

  uint64_t word_cache = 0;
  uint64_t shard_documents = 0;
  /// For reading and encoding one large record.
  uint64_t records = 0;
};

/// How many of these inputs one shard can list.
uint64_t max_inputs_in_shard(const InputList& inputs);

}  // namespace tokenmill
