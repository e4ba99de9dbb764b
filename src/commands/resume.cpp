#include <algorithm>
#include <set>

#include "checkpoint/output_folder.hpp"
#include "commands/console.hpp"
#include "commands/memory_plan.hpp"
#include "commands/steps.hpp"
#include "dataset/index.hpp"
#include "report/report.hpp"

namespace tokenmill {
namespace {

using Cause = StaleShard::Cause;

std::string describe_stale(const Setup& setup, const StaleShard& shard) {
  if (shard.cause == Cause::changed_input) {
    return fmt::format("{} has changed, and is done again", setup.inputs.path(shard.number));
  }
  return setup.layout.shard(shard.begin).string() +
         (shard.cause == Cause::damaged ? " is damaged, and is done again"
                                        : " overlaps a shard of another run, and is replaced");
}

void name_stale_shards(const Setup& setup, std::span<const StaleShard> stale) {
  constexpr size_t kMaxNamed = 20;
  std::set<std::string> named;
  for (const StaleShard& shard : stale) {
    if (named.size() == kMaxNamed) return print_message("more is done again than is named here");
    const std::string message = describe_stale(setup, shard);
    if (named.insert(message).second) print_message(message);
  }
}

// Whether there is an index, and it is that of exactly these shards.
bool index_matches(const Layout& layout, std::span<const ShardEntry> shards) {
  try {
    const Index index = read_index_alone(layout);
    if (index.shard_names.size() != shards.size()) return false;
    for (size_t i = 0; i < shards.size(); ++i) {
      if (index.shard_begin(i) != shards[i].part.begin || !index.records(i, shards[i]))
        return false;
    }
    return true;
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

bool has_sound_report(const Layout& layout) {
  try {
    return read_report(layout).has_value();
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
  Remaining remaining{uncovered_by(kept, setup.inputs), kept.size()};
  const bool indexed = index_matches(setup.layout, kept) && stale.empty();
  remaining.nothing = indexed && remaining.gaps.empty() && has_sound_report(setup.layout);

  for (const StaleShard& shard : stale) {
    if (shard.cause == Cause::changed_input) refuse_change_if_finished(setup, shard.number);
  }
  if (indexed && !remaining.gaps.empty()) {  // A file that was empty no longer is.
    refuse_change_if_finished(setup, remaining.gaps.front().begin.input);
  }
  name_stale_shards(setup, stale);
  return remaining;
}

// The sound shards of all folders, of which this rank gets some that are in its own.
std::vector<Position> share_out_shards(const Setup& setup, const Output& output,
                                       std::vector<StaleShard>& stale) {
  const World& world = setup.world;
  std::vector<Position> begins;
  world.together([&] {
    if (!output.ranks().is_leader()) return;
    begins = claim_output(setup.layout, *setup.identity, setup.tokenizer->files(),
                          setup.options.overwrite);
  });
  // A copy takes a third of what a shard does in the index.
  const uint64_t most = std::max(world.max(begins.size()), world.sum(begins.size()) / 3);
  if (most == 0) return {};
  world.on_leader([&] { setup.check_room_to_index(most); });
  output.ranks().broadcast(begins);

  std::vector<ShardCopy> copies;
  world.together([&] {
    copies = check_shards(setup.layout, output.folder(), output.ranks().own_share(begins),
                          {setup.identity->fingerprint(), setup.tokenizer->vocab_size()}, stale);
  });
  copies = choose_copies(world.gather(copies), stale);
  world.broadcast(copies);

  begins.clear();
  for (const ShardCopy& copy : copies) {
    if (copy.folder == output.folder()) begins.push_back(copy.entry.part.begin);
  }
  const std::span<const Position> own = output.ranks().own_share(begins);
  return {own.begin(), own.end()};
}

void refuse_missing_flags(const Setup& setup, const Tally& earlier) {
  const auto refuse_if = [&](bool lacks_flag, const char* flag) {
    if (!lacks_flag) return;
    throw Error(
        "{} was made with {} and has left some out; give that flag again, or another --output",
        setup.layout.folder().string(), flag);
  };
  const CorpusOptions& corpus = setup.options.corpus;
  refuse_if(earlier.bad_records() > 0 && !corpus.skip_bad_records, "--bad-records skip");
  refuse_if(earlier.damaged() > 0 && !corpus.reading.salvage, "--damaged-files salvage");
}

// No folder loses a shard while any still has an index.
void clear_stale(const Setup& setup, const Output& output, std::vector<StaleShard>& stale) {
  const bool is_keeper = output.ranks().is_leader();
  setup.world.together([&] {
    if (is_keeper) mark_unfinished(setup.layout);
  });
  setup.world.broadcast(stale);
  std::vector<Position> begins;
  for (const StaleShard& shard : stale) {
    if (is_keeper && (shard.cause == Cause::changed_input || shard.number == output.folder())) {
      begins.push_back(shard.begin);
    }
  }
  setup.world.together([&] { remove_shards(setup.layout, begins); });
}

}  // namespace

Remaining resume(const Setup& setup, const Output& output, Committed& committed) {
  const World& world = setup.world;
  std::vector<StaleShard> stale;
  const std::vector<Position> own = share_out_shards(setup, output, stale);
  world.together([&] {
    adopt_shards(setup.layout, own, setup.inputs, committed, stale);
    refuse_missing_flags(setup, committed.tally);
  });
  std::vector<ShardEntry> kept = world.gather(committed.shards);
  stale = world.gather(stale);

  Remaining remaining;
  world.on_leader([&] { remaining = settle(setup, kept, stale); });
  world.broadcast(remaining.gaps);
  remaining.nothing = world.max(remaining.nothing ? 1 : 0) != 0;
  if (!remaining.nothing) clear_stale(setup, output, stale);
  return remaining;
}

}  // namespace tokenmill
