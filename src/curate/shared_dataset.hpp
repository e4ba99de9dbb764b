// How ranks agree on a dataset whose files may lie on different hosts. All ranks call these.

#pragma once

#include <cstdint>
#include <vector>

#include "cluster/world.hpp"
#include "core/memory_budget.hpp"
#include "dataset/index.hpp"

namespace tokenmill {

/// Gives every rank the index, and returns the rank that read it.
uint64_t share_index(const World& world, const Layout& layout, Index& index, MemoryBudget& budget);

/// For each shard, a rank that sees it. Ranks get about the same number of bytes where they can.
std::vector<uint32_t> assign_shards(const World& world, const Layout& layout, const Index& index);

}  // namespace tokenmill
