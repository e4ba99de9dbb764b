#pragma once

#include <cstdint>
#include <span>

#include "dataset/index.hpp"
#include "report/console.hpp"

namespace tokenmill {

/// One of the datasets that are merged.
struct MergeSource {
  Layout layout;
  Index index;
  /// Added to the input numbers in its shards' names, so that they sort after the last source's.
  uint64_t first_input = 0;
  /// Another source has a different file under the same origin.
  bool has_ambiguous_origins = false;

  [[nodiscard]] Position new_begin(size_t shard) const {
    const Position begin = index.shard_begin(shard);
    return {first_input + begin.input, begin.offset};
  }
};

/// Warns of input files that two sources share, and sets `has_ambiguous_origins`. Throws if their
/// ids follow different rules.
void compare_sources(Console& console, std::span<MergeSource> sources);

}  // namespace tokenmill
