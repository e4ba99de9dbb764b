#include "tokenmill/checkpoint/committed.hpp"

#include <algorithm>
#include <optional>

#include "tokenmill/checkpoint/shard_source.hpp"
#include "tokenmill/core/error.hpp"
#include "tokenmill/input/work.hpp"

namespace tokenmill {
namespace {

std::optional<StaleShard> adopt_shard(const Layout& layout, Position begin, uint64_t fingerprint,
                                      const InputList& inputs, ExtentChecker& checker,
                                      Committed& committed) {
  File::open(layout.shard(begin));  // A shard that may not be read is an error, not damage.
  const StaleShard damaged{begin};
  std::optional<ShardReader> shard;
  std::optional<ShardSource> source;
  Tally tally;
  try {
    shard.emplace(layout.shard(begin));
    if (shard->fingerprint() != fingerprint || shard->entry().part.begin != begin) return damaged;
    source.emplace(*shard);
    tally = shard->tally();
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error&) {
    return damaged;
  }
  if (tally.bad_records() + tally.damaged() > 0 && !fs::exists(layout.rejected(begin)))
    return damaged;
  if (const auto input = source->changed_input(inputs, checker)) return StaleShard{begin, *input};
  try {
    shard->add_lengths_to(committed.histogram);
  } catch (const Error&) {
    return damaged;
  }
  committed.shards.push_back(shard->entry());
  committed.tally += tally;
  return {};
}

}  // namespace

std::vector<StaleShard> adopt_shards(const Layout& layout, std::span<const Position> begins,
                                     uint64_t fingerprint, const InputList& inputs,
                                     Committed& committed) {
  std::vector<StaleShard> stale;
  ExtentChecker checker(inputs);
  for (const Position begin : begins) {
    if (const auto shard = adopt_shard(layout, begin, fingerprint, inputs, checker, committed)) {
      stale.push_back(*shard);
    }
  }
  return stale;
}

std::vector<Part> uncovered_by(std::span<ShardEntry> shards, const Layout& layout,
                               const InputList& inputs) {
  std::sort(shards.begin(), shards.end(),
            [](const auto& a, const auto& b) { return a.part.begin < b.part.begin; });
  std::vector<Part> done;
  for (const ShardEntry& shard : shards) {
    if (!done.empty() && shard.part.begin < done.back().end) {
      throw Error(
          "{} overlaps the shard before it, as if two jobs had run at once; "
          "remove it and run the same command again",
          layout.shard(shard.part.begin).string());
    }
    done.push_back(shard.part);
  }
  return uncovered(inputs, done);
}

}  // namespace tokenmill
