// How the ranks go through a finished dataset between them.

#pragma once

#include <cstdint>
#include <memory>
#include <numeric>
#include <string_view>

#include "checkpoint/job_options.hpp"
#include "cluster/world.hpp"
#include "core/memory_budget.hpp"
#include "dataset/index.hpp"
#include "storage/storage.hpp"

namespace tokenmill {

[[noreturn]] inline void throw_fault(const fs::path& path, std::string_view fault) {
  throw Corruption("{} {}; copy it again, or run the command that made it again", path.string(),
                   fault);
}

/// Charges for the index before it reads it. `work` is what a refusal says does not fit.
inline Index read_index_within(MemoryBudget& budget, const Layout& layout, std::string_view work) {
  budget.charge(3 * stat_file(layout.index()).value_or(FileStatus()).stamp.size);
  budget.check(work);
  return read_index_alone(layout);
}

/// The first of a rank's shards, when all get about the same number of bytes.
inline size_t first_shard_of(const World& world, uint64_t rank, const Index& index) {
  const auto& sizes = index.shard_bytes;
  if (rank == world.size()) return sizes.size();
  const uint64_t start = std::reduce(sizes.begin(), sizes.end()) / world.size() * rank;
  size_t shard = 0;
  for (uint64_t before = 0; shard < sizes.size() && before + sizes[shard] / 2 < start; ++shard) {
    before += sizes[shard];
  }
  return shard;
}

/// Throws unless the shard is the one that the index records.
inline std::unique_ptr<ShardReader> open_recorded(const Layout& layout, const Index& index,
                                                  size_t number, Fetch fetch = Fetch::whole) {
  check_shard_size(layout, index, number);
  const Position begin = index.shard_begin(number);
  auto shard = std::make_unique<ShardReader>(layout.shard(begin), fetch);
  // A merge numbers the inputs anew, and keeps the offsets.
  const Position own = shard->entry().part.begin;
  if (!index.records(number, shard->entry()) || own.offset != begin.offset ||
      (own.input != begin.input && !is_merged(index.job))) {
    throw_fault(layout.shard(begin), "is not the shard that the index records");
  }
  return shard;
}

/// The same, but also reads all of the shard, and throws unless it is sound.
inline std::unique_ptr<ShardReader> open_checked(const Layout& layout, const Index& index,
                                                 size_t number) {
  auto shard = open_recorded(layout, index, number);
  shard->check(index.vocab_size);
  return shard;
}

}  // namespace tokenmill
