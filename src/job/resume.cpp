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

// Whether there is an index, and it is that of exactly these shards.
bool index_matches(const Layout& layout, std::span<const ShardEntry> shards) {
  try {
    const Index index = read_index(layout);
    Digest digest;
    for (const ShardEntry& shard : shards) digest.append(shard.digest, shard.documents);
    return index.shard_names.size() == shards.size() && index.digest.value() == digest.value();
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

// A finished dataset may be in use, so new content does not replace it unasked.
void refuse_change_if_finished(const Setup& setup, uint64_t input) {
  if (setup.options.overwrite || !fs::exists(setup.layout.index())) return;
  throw Error(
      "{} has changed since {} was finished; give another --output, or update it with --overwrite",
      setup.inputs.path(input), setup.layout.folder().string());
}

// On the leader, with what all ranks found.
Remaining settle(const Setup& setup, std::span<ShardEntry> kept,
                 std::span<const StaleShard> stale) {
  Remaining remaining{uncovered_by(kept, setup.layout, setup.inputs), kept.size()};
  const bool indexed = index_matches(setup.layout, kept) && stale.empty();
  remaining.nothing = indexed && remaining.gaps.empty() && fs::exists(setup.layout.report());
  if (remaining.nothing) return remaining;

  for (const StaleShard& shard : stale) {
    if (shard.changed_input != StaleShard::kDamaged)
      refuse_change_if_finished(setup, shard.changed_input);
  }
  if (indexed && !remaining.gaps.empty()) {  // A file that was empty no longer is.
    refuse_change_if_finished(setup, remaining.gaps.front().begin.input);
  }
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
    begins = claim_output(setup.layout, *setup.identity, setup.tokenizer->files(),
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
    const auto refuse_if = [&](bool lacks_flag, const char* flag) {
      if (!lacks_flag) return;
      throw Error(
          "{} was made with {} and has left some out; give that flag again, or another --output",
          setup.layout.folder().string(), flag);
    };
    const CorpusOptions& corpus = setup.options.corpus;
    refuse_if(committed.tally.bad_records() > 0 && !corpus.skip_bad_records, "--bad-records skip");
    refuse_if(committed.tally.damaged() > 0 && !corpus.reading.salvage, "--damaged-files salvage");
  });

  std::vector<ShardEntry> kept = world.gather(committed.shards);
  stale = world.gather(stale);
  Remaining remaining;
  world.on_leader([&] { remaining = settle(setup, kept, stale); });
  world.broadcast(remaining.gaps);
  remaining.nothing = world.max(remaining.nothing ? 1 : 0) != 0;
  return remaining;
}

}  // namespace tokenmill
