#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tokenmill/core/tally.hpp"
#include "tokenmill/dataset/histogram.hpp"
#include "tokenmill/dataset/layout.hpp"
#include "tokenmill/dataset/shard_entry.hpp"
#include "tokenmill/input/input_list.hpp"

namespace tokenmill {

/// The committed shards that one rank answers for, whether it wrote them or found them.
struct Committed {
  std::vector<ShardEntry> shards;
  Tally tally;
  Histogram histogram;
};

/// A shard of an earlier run that cannot be kept.
struct StaleShard {
  static constexpr uint64_t kDamaged = UINT64_MAX;

  Position begin;
  uint64_t changed_input = kDamaged;
};

/// Adds to `committed` those of the shards that are sound and still match the inputs, and returns
/// the others. Changes nothing on disk.
std::vector<StaleShard> adopt_shards(const Layout& layout, std::span<const Position> begins,
                                     uint64_t fingerprint, const InputList& inputs,
                                     Committed& committed);

/// Sorts the shards of all ranks, and returns what none of them covers.
std::vector<Part> uncovered_by(std::span<ShardEntry> shards, const Layout& layout,
                               const InputList& inputs);

}  // namespace tokenmill
