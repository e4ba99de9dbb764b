#pragma once

#include <span>
#include <vector>

#include "cluster/world.hpp"
#include "dataset/layout.hpp"
#include "dataset/shard_entry.hpp"
#include "input/input_list.hpp"
#include "report/sources.hpp"

namespace tokenmill {

/// The report's sources, on the leader. All ranks call it, each with the shards that it answers
/// for. It takes a byte for each input, and opens only the shards that span several sources.
std::vector<SourceTotal> totals_by_source(const World& world, const InputList& inputs,
                                          const Layout& layout, std::span<const ShardEntry> shards);

}  // namespace tokenmill
