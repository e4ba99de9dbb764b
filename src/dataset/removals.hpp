#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

#include "dataset/shard_reader.hpp"

namespace tokenmill {

/// Why `curate` removes a document. Unlike a dropped record, such a document still counts as
/// written in its shard's Tally, so that readers that know nothing of removals read the shard.
enum class Removal : uint8_t {
  exact_duplicate,
  near_duplicate,
  contaminated,
  where,
  listed,
  too_short,
  too_long
};
inline constexpr std::array<const char*, 7> kRemovalNames{
    "exact_duplicate", "near_duplicate", "contaminated", "where",
    "listed",          "too_short",      "too_long"};

/// Only a shard in which some `curate` has cut a document has it: that --max-length.
inline constexpr const char* kCutLengthArray = "curation/max_length";

/// Documents, by Removal.
struct RemovalCounts {
  static constexpr const char* kArray = "curation/removed";

  /// What the last `curate` removed from a shard. Zeros if there was none.
  static RemovalCounts of(const ShardReader& shard) {
    RemovalCounts counts;
    if (!shard.has(kArray)) return counts;
    const std::vector<uint64_t> stored = shard.rows<uint64_t>(kArray);
    std::copy_n(stored.begin(), std::min(stored.size(), kRemovalNames.size()),
                counts.by_reason.begin());
    return counts;
  }

  [[nodiscard]] uint64_t total() const { return std::reduce(by_reason.begin(), by_reason.end()); }

  RemovalCounts& operator+=(const RemovalCounts& other) {
    for (size_t i = 0; i < by_reason.size(); ++i) by_reason[i] += other.by_reason[i];
    return *this;
  }
  bool operator==(const RemovalCounts&) const = default;

  std::array<uint64_t, kRemovalNames.size()> by_reason{};
};

}  // namespace tokenmill
