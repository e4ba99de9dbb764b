#include "setup.hpp"

#include <utility>
#include <vector>

#include "memory_plan.hpp"
#include "tokenmill/cluster/launcher.hpp"
#include "tokenmill/core/hash.hpp"
#include "tokenmill/core/pages.hpp"
#include "tokenmill/input/listing.hpp"
#include "tokenmill/input/plan.hpp"
#include "tokenmill/input/survey.hpp"
#include "tokenmill/job/console.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kManyParts = 10000;

// All ranks get the same budget, so that the limit which one of them names does for all.
MemoryBudget starting_budget(const World& world, std::optional<uint64_t> limit) {
  uint64_t resident = 0;
  world.together([&] {
    check_launch(world.size());
    if (!limit) limit = default_memory_limit(world.ranks_on_host());
    resident = resident_memory();
  });
  MemoryBudget budget(world.min(*limit));
  budget.charge(world.max(resident) + MemoryShares::least_memory());
  return budget;
}

}  // namespace

Setup::Setup(const World& all_ranks, const ConvertOptions& given)
    : world(all_ranks),
      options(given),
      layout(given.output),
      budget(starting_budget(all_ranks, given.corpus.memory_limit)) {
  TokenizerSource source;
  uint64_t tokenizer_memory = 0;
  world.together([&] {
    source = TokenizerSource::find(options.tokenizer);
    tokenizer_memory = source.memory_to_load();
  });
  tokenizer_memory = world.max(tokenizer_memory);
  budget.charge(tokenizer_memory);
  list_and_share_inputs();
  load_tokenizer(source, tokenizer_memory);
  look_into_inputs();
}

void Setup::list_and_share_inputs() {
  std::vector<char> paths;
  std::vector<InputList::Entry> entries;
  world.on_leader([&] {
    // Even under a hopeless limit a short list is made, to learn all that the job will need.
    const uint64_t memory = budget.spare() + kMiB;
    try {
      std::tie(paths, entries) =
          list_inputs(options.corpus.inputs, options.output, memory).release();
    } catch (const MemoryShortage& shortage) {
      budget.refuse(shortage.what(), shortage.needed());
    }
  });
  world.broadcast(paths);
  world.broadcast(entries);
  inputs = InputList(std::move(paths), std::move(entries));
  trim_heap();

  const uint64_t bytes = inputs.total_bytes();
  const uint64_t parts = Plan({{0, bytes}}, options.part_size, world.size()).parts();
  shards_charged_ = parts + inputs.size() / most_inputs_in_shard(inputs);
  budget.charge(inputs.memory() + MemoryShares::memory_to_index(shards_charged_));
  world.together([&] {
    if (bytes == 0) throw Error("every input is empty, so there are no documents; check the paths");
    budget.check(options.part_size && parts > kManyParts
                     ? fmt::format("this job, with the {} that --part-size makes,",
                                   format_count(parts, "part"))
                     : "this job");
  });
}

// Loading takes far more than stays, so the charge for it gives way to what is then measured.
void Setup::load_tokenizer(const TokenizerSource& source, uint64_t charged) {
  uint64_t kept = 0;
  world.together([&] {
    const uint64_t before = resident_memory();
    tokenizer = std::make_unique<Tokenizer>(source, options.tokenizing);
    trim_heap();
    kept = minus(resident_memory(), before);
    markers = choose_markers(*tokenizer, options.bos, options.eos);
    identity.emplace(
        Tokenizing{tokenizer->files().front().hash, options.tokenizing, markers.bos, markers.eos},
        options.corpus.reading, inputs);
  });
  std::string leaders = identity->options_json();
  world.broadcast(leaders);
  budget.refund(charged);
  budget.charge(world.max(kept));
  world.together([&] {
    budget.check();
    if (leaders != identity->options_json()) {
      throw Error("{} differs between rank 0 and rank {}; give every host the same file",
                  source.model.string(), world.rank());
    }
  });
}

void Setup::look_into_inputs() {
  const ReadOptions& reading = options.corpus.reading;
  Survey survey;
  world.together([&] {
    survey = survey_formats(inputs, world.share_start(inputs.size(), world.rank()),
                            world.share_start(inputs.size(), world.rank() + 1), reading);
  });
  if (world.min(survey.warning ? world.rank() : world.size()) == world.rank()) {
    print_message(*survey.warning);
  }
  jsonl_files = world.sum(survey.jsonl_files);
  const uint64_t first_jsonl = world.min(survey.first_jsonl);
  world.on_leader([&] {
    try {
      check_field(inputs, first_jsonl, reading, MemoryShares::of(budget.spare()).records);
    } catch (const MemoryShortage& shortage) {
      refuse_record(shortage);
    }
    trim_heap();
  });
}

// Shards beyond those foreseen come from earlier runs, or from parts with very many documents.
// They use the memory of the cache and the other shares, which are idle at such times.
void Setup::check_room_to_index(uint64_t shards) const {
  const uint64_t needed = minus(MemoryShares::memory_to_index(minus(shards, shards_charged_)),
                                MemoryShares::least_shares());
  if (needed > budget.spare())
    budget.refuse("the index of " + format_count(shards, "shard"), needed);
}

void Setup::refuse_record(const MemoryShortage& shortage, const std::string& where) const {
  const uint64_t encoding =
      shortage.text_bytes() == 0 ? 0 : tokenizer->memory_to_encode(shortage.text_bytes());
  budget.refuse(where + shortage.what(), MemoryShares::spare_for(shortage.needed() + encoding));
}

}  // namespace tokenmill
