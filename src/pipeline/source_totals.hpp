#pragma once

#include <span>
#include <vector>

#include "cluster/world.hpp"
#include "dataset/layout.hpp"
#include "dataset/shard_entry.hpp"
#include "input/input_list.hpp"
#include "report/sources.hpp"

namespace tokenmill {

using SourceNumber = uint8_t;
static_assert(kMaxSources <= UINT8_MAX);

/// Names and counts the files in `totals`, which has kMaxSources and one more for the others.
/// Returns each input's place in it.
std::vector<SourceNumber> assign_sources(const InputList& inputs, std::span<SourceTotal> totals);

/// The report's sources, on the leader. All ranks call it, each with the shards that it answers
/// for. It takes a byte for each input, and opens only the shards that span several sources.
std::vector<SourceTotal> totals_by_source(const World& world, const InputList& inputs,
                                          const Layout& layout, std::span<const ShardEntry> shards);

}  // namespace tokenmill
