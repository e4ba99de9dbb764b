#pragma once

#include <optional>
#include <vector>

#include "core/length_limit.hpp"
#include "core/tally.hpp"
#include "core/token_sink.hpp"
#include "dataset/shard_entry.hpp"

namespace tokenmill {

/// Which documents of a shard go into a new one, and how those are cut.
struct Subset {
  /// An element for each document.
  std::vector<bool> keep;
  /// Only for text.
  LengthLimit limit = {};
  /// A truncated document still ends in it, if it did.
  std::optional<TokenId> eos = {};
};

/// What some of a shard's documents add up to.
struct SubsetTotals {
  ShardEntry entry;
  /// The source's, with the trained tokens that are left and with the new cuts.
  Tally tally;
};

}  // namespace tokenmill
