// What earlier runs have done. Hosts with no shared filesystem each have a folder of their own,
// known here by a number. Nothing in this file changes the disk.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/tally.hpp"
#include "dataset/histogram.hpp"
#include "dataset/layout.hpp"
#include "dataset/record_notes.hpp"
#include "dataset/shard_entry.hpp"
#include "dataset/uncut_lengths.hpp"
#include "input/input_list.hpp"

namespace tokenmill {

/// The committed shards that one rank answers for, whether it wrote them or found them.
struct Committed {
  std::vector<ShardEntry> shards;
  Tally tally;
  Histogram histogram;
  UncutLengths uncut;
  RecordNotes notes;
};

/// A sound shard, and the folder that it is in.
struct ShardCopy {
  ShardEntry entry;
  uint64_t folder = 0;
  /// See has_other_rules.
  bool has_other_rules = false;
  /// It ends with the damage of a salvaged file.
  bool has_damage = false;
};

/// A shard of an earlier run that cannot be kept.
struct StaleShard {
  enum class Cause : uint8_t { damaged, overlapping, changed_input, other_rules };

  Position begin;
  Cause cause = Cause::damaged;
  /// For changed_input the input's number, and all copies are stale. Otherwise the folder's.
  uint64_t number = 0;
};

/// What the shards of a job have in common.
struct ShardStandard {
  uint64_t fingerprint = 0;
  uint64_t vocab_size = 0;
};

/// Reads all of each shard, but on S3 not its ids, which the server checked on their upload.
/// Returns the sound ones, and adds the others to `stale`.
std::vector<ShardCopy> check_shards(const Layout& layout, uint64_t folder,
                                    std::span<const Position> begins, ShardStandard standard,
                                    std::vector<StaleShard>& stale);

/// Of the copies in all folders, one of each shard, in order. Where several folders hold the same
/// shards, each gets a run of them. Those that overlap an earlier one are added to `stale`.
std::vector<ShardCopy> choose_copies(std::vector<ShardCopy> copies, std::vector<StaleShard>& stale);

/// The compressed inputs whose checksum no run has seen to be right, sorted. Shards may hold
/// corrupt text of such a file, so its size and time stamp are no proof that they are valid.
std::vector<uint64_t> unverified_inputs(std::span<const ShardCopy> copies, const InputList& inputs);

/// Adds to `committed` those of the shards that still match the inputs, and the others to `stale`.
void adopt_shards(const Layout& layout, std::span<const Position> begins, const InputList& inputs,
                  std::span<const uint64_t> unverified, Committed& committed,
                  std::vector<StaleShard>& stale);

/// Sorts the shards of all ranks, and returns what none of them covers.
std::vector<Part> uncovered_by(std::span<ShardEntry> shards, const InputList& inputs);

}  // namespace tokenmill
