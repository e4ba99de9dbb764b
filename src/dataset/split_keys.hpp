// A document's split key is the hash of its record's ids. It decides the document's side in a split
// by content. Only the pieces of a split record need it stored.

#pragma once

#include <cstdint>
#include <functional>

#include "dataset/shard_reader.hpp"

namespace tokenmill {

/// A key for each document, or zero if the document is a whole record. Only shards with a split
/// record have it.
inline constexpr const char* kSplitKeysArray = "origin/split_keys";

/// False if the shard has split records from before their keys were stored.
bool has_split_keys(const ShardReader& shard);

/// Visits each document's key, which reads all ids.
void walk_split_keys(const ShardReader& shard, const std::function<void(uint64_t)>& visit);

}  // namespace tokenmill
