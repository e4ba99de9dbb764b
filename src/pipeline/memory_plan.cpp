#include "pipeline/memory_plan.hpp"

#include <algorithm>

#include "dataset/shard_writer.hpp"
#include "input/plan.hpp"
#include "input/record_reader.hpp"

namespace tokenmill {
namespace {

// Code that is paged in as it first runs, MPI's buffers, the stack and the histograms.
constexpr uint64_t kProgramGrowth = 6 * kMiB;
constexpr uint64_t kInputTables = ShardWriter::kMemoryForPaths;
constexpr uint64_t kMinShardArrays = kMiB;
constexpr uint64_t kMinRecords = 2 * kMiB;

// Enough for two million short words, and four million documents in a shard.
constexpr uint64_t kMaxWordCache = 128 * kMiB;
constexpr uint64_t kWriteBuffers = 4 * kMiB;
constexpr uint64_t kMaxShardArrays = 64 * kMiB;

}  // namespace

MemoryBudget starting_budget(const World& world, std::optional<uint64_t> limit) {
  uint64_t resident = 0;
  world.together([&] {
    if (!limit) limit = default_memory_limit(world.ranks_on_host());
    resident = resident_memory();
  });
  MemoryBudget budget(world.min(*limit));
  budget.charge(world.max(resident) + MemoryShares::min_memory());
  return budget;
}

uint64_t MemoryShares::min_shares() {
  return EncoderOptions::kMinCache + kMinShardArrays + kMinRecords;
}

uint64_t MemoryShares::min_memory() {
  return kProgramGrowth + RecordReader::kFixedMemory + Encoder::kFixedMemory +
         ShardWriter::kFixedMemory + kInputTables + min_shares();
}

// A shard's entry on its rank and on the leader, its name twice, and its rows of the index, all in
// arrays that grow by doubling.
uint64_t MemoryShares::memory_to_index(uint64_t shards) { return 512 * shards; }

MemoryShares MemoryShares::of(uint64_t spare) {
  const uint64_t cache = std::min(spare / 4, kMaxWordCache - EncoderOptions::kMinCache);
  const uint64_t arrays = std::min(spare / 8, kMaxShardArrays - kMinShardArrays);
  const uint64_t buffers = cache >= 4 * kWriteBuffers ? kWriteBuffers : 0;
  return {EncoderOptions::kMinCache + cache - buffers,
          (kMinShardArrays + arrays) / ShardWriter::kMemoryPerDocument,
          kMinRecords + spare - cache - arrays, buffers};
}

// The first megabytes of a text have the most new words. They get more room, if there is plenty.
uint64_t MemoryShares::cache_for(uint64_t bytes) const {
  return std::clamp(std::max(bytes / 2, std::min(2 * bytes, word_cache / 4)),
                    EncoderOptions::kMinCache, word_cache);
}

uint64_t MemoryShares::spare_for(uint64_t records) {
  uint64_t spare = 0;
  while (const uint64_t lacking = saturating_sub(records, of(spare).records)) spare += lacking;
  return spare;
}

void MemoryPlan::charge_for_index(const World& world, const InputList& inputs, uint64_t bytes,
                                  std::optional<uint64_t> part_size) {
  constexpr uint64_t kManyParts = 10000;
  const uint64_t parts = Plan({{0, bytes}}, part_size, world.size()).parts();
  budget_.refund(MemoryShares::memory_to_index(shards_charged_));
  shards_charged_ = parts + inputs.size() / max_inputs_in_shard(inputs);
  budget_.charge(MemoryShares::memory_to_index(shards_charged_));
  world.together([&] {
    if (bytes == 0) throw Error("every input is empty, so there are no documents; check the paths");
    budget_.check(part_size && parts > kManyParts
                      ? fmt::format("this job, with the {} that --part-size makes,",
                                    format_count(parts, "part"))
                      : "this job");
  });
}

// Extra shards come from earlier runs, or from parts with very many documents. They use the memory
// of the word cache and the other shares, which are idle while the index is built.
void MemoryPlan::check_index_fits(uint64_t shards) const {
  const uint64_t needed =
      saturating_sub(MemoryShares::memory_to_index(saturating_sub(shards, shards_charged_)),
                     MemoryShares::min_shares());
  if (needed > budget_.spare())
    budget_.refuse("the index of " + format_count(shards, "shard"), needed);
}

void RecordMemory::refuse(const MemoryShortage& shortage, const std::string& where) const {
  const uint64_t encoding =
      shortage.text_bytes() == 0 ? 0 : tokenizer_.memory_to_encode(shortage.text_bytes());
  budget_.refuse(where + shortage.what(), MemoryShares::spare_for(shortage.needed() + encoding));
}

void RecordMemory::lend(const std::function<void(uint64_t)>& step) const {
  try {
    step(MemoryShares::of(budget_.spare()).records);
  } catch (const MemoryShortage& shortage) {
    refuse(shortage);
  }
  trim_heap();
}

// Each input has its path in memory and again as stored, a stamp, and a few extents.
uint64_t max_inputs_in_shard(const InputList& inputs) {
  uint64_t longest_path = 0;
  for (const auto& entry : inputs.entries())
    longest_path = std::max<uint64_t>(longest_path, entry.path_length);
  return kInputTables / (2 * longest_path + 448);
}

}  // namespace tokenmill
