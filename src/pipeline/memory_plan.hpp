#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "cluster/world.hpp"
#include "core/memory_budget.hpp"
#include "input/input_list.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

/// A budget that is charged with the program and `MemoryShares::min_memory`. All ranks get the
/// same budget, so a limit that one rank names is enough for all.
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
  /// For direct I/O, or zero.
  uint64_t write_buffers = 0;
};

/// A rank's budget for a pass, with what it keeps back for the index.
class MemoryPlan {
 public:
  explicit MemoryPlan(MemoryBudget budget) : budget_(budget) {}

  MemoryBudget& budget() { return budget_; }
  [[nodiscard]] const MemoryBudget& budget() const { return budget_; }
  [[nodiscard]] MemoryShares shares() const { return MemoryShares::of(budget_.spare()); }

  /// Charges for the shards that `bytes` of input will make, in place of an earlier such charge.
  /// Throws if the budget is exceeded. All ranks call it.
  void charge_for_index(const World& world, const InputList& inputs, uint64_t bytes,
                        std::optional<uint64_t> part_size);
  /// Throws unless the leader, while it converts nothing, has the memory to index so many shards.
  void check_index_fits(uint64_t shards) const;

 private:
  MemoryBudget budget_;
  uint64_t shards_charged_ = 0;
};

/// The share of memory for one large record.
class RecordMemory {
 public:
  /// Both must outlive this.
  RecordMemory(const MemoryBudget& budget, const Tokenizer& tokenizer)
      : budget_(budget), tokenizer_(tokenizer) {}

  /// Turns a shortage into the error that names a sufficient --memory-limit.
  [[noreturn]] void refuse(const MemoryShortage& shortage, const std::string& where = "") const;
  /// Runs `step` with the share's size in bytes, and returns the freed memory to the kernel.
  void lend(const std::function<void(uint64_t)>& step) const;

 private:
  const MemoryBudget& budget_;
  const Tokenizer& tokenizer_;
};

/// How many of these inputs one shard can list.
uint64_t max_inputs_in_shard(const InputList& inputs);

}  // namespace tokenmill
