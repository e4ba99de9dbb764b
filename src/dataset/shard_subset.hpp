#pragma once

#include <cstdint>
#include <future>
#include <utility>
#include <vector>

#include "dataset/layout.hpp"
#include "dataset/removals.hpp"
#include "dataset/subset.hpp"

namespace tokenmill {

/// The totals of the documents of a subset. Nothing is written.
SubsetTotals measure_subset(const ShardReader& source, const Subset& subset);

/// Writes shards that have some of the documents of other shards. Every array is streamed, so a
/// shard of any size takes the same memory.
class SubsetWriter {
 public:
  SubsetWriter(Layout source, Layout target, uint64_t fingerprint)
      : source_(std::move(source)), target_(std::move(target)), fingerprint_(fingerprint) {}

  /// `shard` and the new shard are both named after `begin`. The list of rejected records and the
  /// images come along. The new shard becomes durable while the next is written.
  SubsetTotals write(const ShardReader& shard, Position begin, const Subset& subset,
                     const RemovalCounts& removed);

  /// Until this returns, the last commit may still fail.
  void wait_for_disk() {
    if (last_commit_.valid()) last_commit_.get();
  }

 private:
  void link_companions(const ShardReader& shard, Position begin, const fs::path& written) const;

  Layout source_;
  Layout target_;
  uint64_t fingerprint_;
  std::future<void> last_commit_;
};

}  // namespace tokenmill
