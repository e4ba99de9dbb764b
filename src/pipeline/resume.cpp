#include "pipeline/resume.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "checkpoint/output_folder.hpp"
#include "report/report.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

using Cause = StaleShard::Cause;

std::string describe_stale(const InputList& inputs, const Layout& layout, const StaleShard& shard) {
  if (shard.cause == Cause::changed_input) {
    return fmt::format("{} has changed, and is done again", inputs.path(shard.number));
  }
  if (shard.cause == Cause::other_rules)
    return "the shards of another version of tokenmill are done again";
  return layout.shard(shard.begin).string() +
         (shard.cause == Cause::damaged ? " is damaged, and is done again"
                                        : " overlaps a shard of another run, and is replaced");
}

void name_stale_shards(Console& console, const InputList& inputs, const Layout& layout,
                       std::span<const StaleShard> stale) {
  constexpr size_t kMaxNamed = 20;
  std::set<std::string> named;
  for (const StaleShard& shard : stale) {
    if (named.size() == kMaxNamed) return console.message("more is done again than is named here");
    const std::string message = describe_stale(inputs, layout, shard);
    if (named.insert(message).second) console.message(message);
  }
}

// Whether there is an index, and it is that of exactly these shards.
bool index_matches(const Layout& layout, std::span<const ShardEntry> shards) {
  if (!path_exists(layout.index())) return false;
  try {
    const Index index = read_index_alone(layout);
    if (index.shard_names.size() != shards.size()) return false;
    for (size_t i = 0; i < shards.size(); ++i) {
      if (index.shard_begin(i) != shards[i].part.begin || !index.records(i, shards[i]))
        return false;
    }
    return true;
  } catch (const Corruption&) {
    return false;
  }
}

bool has_sound_report(const Layout& layout) {
  try {
    return read_report(layout).has_value();
  } catch (const Corruption&) {
    return false;
  }
}

// A finished dataset may be in use, so only --overwrite replaces its content.
void refuse_change_if_finished(const Output& output, std::string_view input) {
  if (output.options().overwrite || !path_exists(output.layout().index())) return;
  throw Error(
      "{} has changed since {} was finished; give another --output, or update it with --overwrite",
      input, output.layout().folder().string());
}

// On the leader, with what all ranks found.
Remaining find_remaining(const InputList& inputs, const Output& output, std::span<ShardEntry> kept,
                         std::span<const StaleShard> stale) {
  Remaining remaining{uncovered_by(kept, inputs), kept.size()};
  const bool indexed = index_matches(output.layout(), kept) && stale.empty();
  remaining.is_complete = indexed && remaining.gaps.empty() && has_sound_report(output.layout());

  for (const StaleShard& shard : stale) {
    if (shard.cause == Cause::changed_input)
      refuse_change_if_finished(output, inputs.path(shard.number));
  }
  if (indexed && !remaining.gaps.empty()) {  // A file that was empty no longer is.
    refuse_change_if_finished(output, inputs.path(remaining.gaps.front().begin.input));
  }
  return remaining;
}

// One sound copy of each shard, from all folders. All ranks get the whole list.
std::vector<ShardCopy> find_shards(const World& world, const Pass& pass,
                                   const JobIdentity& identity, const Output& output,
                                   std::vector<StaleShard>& stale) {
  std::vector<Position> begins;
  world.together([&] {
    if (!output.ranks().is_leader()) return;
    begins = claim_output(output.layout(), identity, pass.model.files_to_copy(),
                          output.options().overwrite);
  });
  // A copy takes a third of what a shard does in the index.
  const uint64_t most = std::max(world.max(begins.size()), world.sum(begins.size()) / 3);
  if (most == 0) return {};
  world.on_leader([&] { pass.memory.check_index_fits(most); });
  output.ranks().broadcast(begins);

  std::vector<ShardCopy> copies;
  world.together([&] {
    copies = check_shards(output.layout(), output.folder(), output.ranks().own_share(begins),
                          {identity.fingerprint(), pass.model.tokenizer->vocab_size()}, stale);
  });
  if (output.options().overwrite) {
    std::erase_if(copies, [&](const ShardCopy& copy) {
      if (copy.has_other_rules)
        stale.push_back({copy.entry.part.begin, Cause::other_rules, copy.folder});
      return copy.has_other_rules;
    });
  }
  copies = choose_copies(world.gather(copies), stale);
  world.broadcast(copies);

  return copies;
}

// This rank's share of the shards in its own folder.
std::vector<Position> own_shards(std::span<const ShardCopy> copies, const Output& output) {
  std::vector<Position> begins;
  for (const ShardCopy& copy : copies) {
    if (copy.folder == output.folder()) begins.push_back(copy.entry.part.begin);
  }
  const std::span<const Position> own = output.ranks().own_share(begins);
  return {own.begin(), own.end()};
}

void refuse_missing_flags(const Corpus& corpus, const Output& output, const Tally& earlier) {
  const auto refuse_if = [&](bool lacks_flag, const char* flag) {
    if (!lacks_flag) return;
    throw Error(
        "{} was made with {} and has left some out; give that flag again, or another --output",
        output.layout().folder().string(), flag);
  };
  refuse_if(earlier.bad_records() > 0 && !corpus.skip_bad_records, "--bad-records skip");
  refuse_if(earlier.damaged() > 0 && !corpus.reading.salvage, "--damaged-files salvage");
}

// No folder loses a shard while any still has an index.
void clear_stale(const World& world, const Output& output, std::vector<StaleShard>& stale) {
  const bool is_holder = output.ranks().is_leader();
  world.together([&] {
    if (is_holder) mark_unfinished(output.layout());
  });
  world.broadcast(stale);
  std::vector<Position> begins;
  for (const StaleShard& shard : stale) {
    if (is_holder && (shard.cause == Cause::changed_input || shard.number == output.folder())) {
      begins.push_back(shard.begin);
    }
  }
  world.together([&] { remove_shards(output.layout(), begins); });
}

}  // namespace

Remaining resume(const Context& context, const Pass& pass, const JobIdentity& identity,
                 const Output& output, Committed& committed) {
  const World& world = context.world;
  const InputList& inputs = pass.corpus.inputs;
  std::vector<StaleShard> stale;
  const std::vector<ShardCopy> copies = find_shards(world, pass, identity, output, stale);
  world.together([&] {
    adopt_shards(output.layout(), own_shards(copies, output), inputs,
                 unverified_inputs(copies, inputs), committed, stale);
    refuse_missing_flags(pass.corpus, output, committed.tally);
  });
  std::vector<ShardEntry> kept = world.gather(committed.shards);
  stale = world.gather(stale);

  Remaining remaining;
  world.on_leader([&] {
    remaining = find_remaining(inputs, output, kept, stale);
    if (!remaining.is_complete && std::ranges::any_of(copies, &ShardCopy::has_other_rules)) {
      throw Error(
          "{} was begun by another version of tokenmill, whose ids differ for some conversations, "
          "--text-pattern values and parsed special tokens, and a dataset must not mix the two; "
          "start again with --overwrite",
          output.layout().folder().string());
    }
    name_stale_shards(context.console, inputs, output.layout(), stale);
  });
  world.broadcast(remaining.gaps);
  remaining.is_complete = world.max(remaining.is_complete ? 1 : 0) != 0;
  if (!remaining.is_complete) clear_stale(world, output, stale);
  return remaining;
}

}  // namespace tokenmill
