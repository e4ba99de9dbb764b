#include <algorithm>
#include <set>

#include "memory_plan.hpp"
#include "steps.hpp"
#include "tokenmill/checkpoint/output_folder.hpp"
#include "tokenmill/dataset/index.hpp"
#include "tokenmill/job/console.hpp"

namespace tokenmill {
namespace {

void name_stale_shards(const Setup& setup, std::span<const StaleShard> stale) {
  constexpr size_t kMostNamed = 20;
  std::set<std::string> named;
  for (const StaleShard& shard : stale) {
    if (named.size() == kMostNamed) return print_message("more is done again than is named here");
    const std::string message =
        shard.changed_input == StaleShard::kDamaged
            ? setup.layout.shard(shard.begin).string() + " is damaged, and is done again"
            : fmt::format("{} has changed, and is done again",
                          setup.inputs.path(shard.changed_input));
    if (named.insert(message).second) print_message(message);
  }
}

// A finished dataset may be in use, so new content does not replace it unasked.
void refuse_to_change_finished(const Setup& setup, std::span<const StaleShard> stale) {
  if (setup.options.overwrite || !fs::exists(setup.layout.index())) return;
  for (const StaleShard& shard : stale) {
    if (shard.changed_input == StaleShard::kDamaged) continue;
    throw Error(
        "{} has changed since {} was finished; give another --output, or update it with "
        "--overwrite",
        setup.inputs.path(shard.changed_input), setup.layout.folder().string());
  }
}

bool index_matches(const Layout& layout, std::span<const ShardEntry> shards) {
  try {
    const Index index = read_index(layout);
    Digest digest;
    for (const ShardEntry& shard : shards) digest.append(shard.digest, shard.documents);
    return index.shard_names.size() == shards.size() && index.digest.value() == digest.value() &&
           fs::exists(layout.report());
  } catch (const Error&) {
    return false;
  }
}

// On the leader, with what all ranks found.
Remaining settle(const Setup& setup, std::span<ShardEntry> kept,
                 std::span<const StaleShard> stale) {
  Remaining remaining{uncovered_by(kept, setup.layout, setup.inputs), kept.size()};
  remaining.nothing =
      remaining.ranges.empty() && stale.empty() && index_matches(setup.layout, kept);
  if (remaining.nothing) return remaining;

  refuse_to_change_finished(setup, stale);
  name_stale_shards(setup, stale);
  mark_unfinished(setup.layout);
  std::vector<Position> begins;
  for (const StaleShard& shard : stale) begins.push_back(shard.begin);
  remove_shards(setup.layout, begins);
  return remaining;
}

}  // namespace

Remaining resume(const Setup& setup, Committed& committed) {
  const World& world = setup.world;
  std::vector<Position> begins;
  world.on_leader([&] {
    begins = claim_output(setup.layout, *setup.identity,
                          {Tokenizer::kFileName, setup.tokenizer->file_bytes()},
                          setup.options.overwrite);
    setup.check_room_to_index(begins.size());
  });
  world.broadcast(begins);

  std::vector<StaleShard> stale;
  world.together([&] {
    const uint64_t first = world.share_start(begins.size(), world.rank());
    const uint64_t last = world.share_start(begins.size(), world.rank() + 1);
    stale = adopt_shards(setup.layout, std::span(begins).subspan(first, last - first),
                         setup.identity->fingerprint(), setup.inputs, committed);
    if (committed.tally.bad_records() > 0 && !setup.options.corpus.skip_bad_records) {
      throw Error(
          "{} was made with --bad-records skip and has skipped some; give that flag again, "
          "or another --output",
          setup.layout.folder().string());
    }
  });

  std::vector<ShardEntry> kept = world.gather(committed.shards);
  stale = world.gather(stale);
  Remaining remaining;
  world.on_leader([&] { remaining = settle(setup, kept, stale); });
  world.broadcast(remaining.ranges);
  remaining.nothing = world.max(remaining.nothing ? 1 : 0) != 0;
  return remaining;
}

}  // namespace tokenmill
