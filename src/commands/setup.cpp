#include "commands/setup.hpp"

#include <bit>
#include <utility>
#include <vector>

#include "commands/console.hpp"
#include "commands/memory_plan.hpp"
#include "core/hash.hpp"
#include "core/pages.hpp"
#include "input/plan.hpp"
#include "input/probe.hpp"
#include "input/record_reader.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kManyParts = 10000;

}  // namespace

Setup::Setup(const World& all_ranks, const ConvertOptions& given)
    : world(all_ranks),
      options(given),
      layout(given.output),
      budget(starting_budget(all_ranks, given.corpus.memory_limit)),
      sampling{{}, given.limit, given.chat, given.media_folder} {
  TokenizerSource source;
  uint64_t tokenizer_memory = 0;
  world.together([&] {
    source = TokenizerSource::find(options.tokenizer);
    tokenizer_memory = source.memory_to_load();
    if (auto& chat = sampling.chat) {
      chat->processor = read_processor(chat->definition, source.model.parent_path());
    }
  });
  tokenizer_memory = world.max(tokenizer_memory);
  budget.charge(tokenizer_memory + sampling.memory() + memory_for(options.compression));
  list_and_share_inputs();
  load_tokenizer(source, tokenizer_memory);
  look_into_inputs();
  agree_on_identity(source);
}

void Setup::list_and_share_inputs() {
  view.emplace(world, options, budget, inputs);
  trim_heap();

  budget.charge(world.max(inputs.memory()));
  charge_for_shards(inputs.file_bytes());
}

void Setup::charge_for_shards(uint64_t bytes) {
  const uint64_t parts = Plan({{0, bytes}}, options.part_size, world.size()).parts();
  budget.refund(MemoryShares::memory_to_index(shards_charged_));
  shards_charged_ = parts + inputs.size() / max_inputs_in_shard(inputs);
  budget.charge(MemoryShares::memory_to_index(shards_charged_));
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
    kept = saturating_sub(resident_memory(), before);
    sampling.markers = sampling.chat
                           ? choose_markers(*sampling.chat, *tokenizer, options.bos, options.eos)
                           : choose_markers(*tokenizer, options.bos, options.eos);
  });
  budget.refund(charged);
  budget.charge(world.max(kept));
  world.together([&] { budget.check(); });
}

void Setup::look_into_inputs() {
  const ReadOptions& reading = options.corpus.reading;
  const auto within_budget = [&](const auto& step) {
    try {
      step(MemoryShares::of(budget.spare()).records);
    } catch (const MemoryShortage& shortage) {
      refuse_record(shortage);
    }
    trim_heap();
  };
  std::optional<std::string> warning;
  world.together([&] {
    within_budget([&](uint64_t memory) {
      warning = probe_inputs(inputs, world.share_start(inputs.size(), world.rank()),
                             world.share_start(inputs.size(), world.rank() + 1), reading, memory);
    });
  });
  if (world.min(warning ? world.rank() : world.size()) == world.rank()) print_message(*warning);
  share_shapes();

  const uint64_t listed = inputs.size();
  world.on_leader([&] {
    if (const auto note = note_on_ignored(inputs)) print_message(*note);
  });
  inputs.lay_out();
  ignored_files = listed - inputs.size();
  charge_for_shards(inputs.total_bytes());
  world.on_leader(
      [&] { within_budget([&](uint64_t memory) { check_field(inputs, reading, memory); }); });
  if (!sampling.chat) return;

  bool has_pairs = false;
  world.on_leader(
      [&] { within_budget([&](uint64_t memory) { has_pairs = holds_pairs(memory); }); });
  sampling.chat->is_preference = options.chat->is_preference.value_or(world.max(has_pairs) != 0);
}

// By the first record that is a conversation. If many lack the fields, skipping is no cure.
bool Setup::holds_pairs(uint64_t memory) const {
  constexpr int kRecordsTried = 1000;
  RecordReader reader(inputs, options.corpus.reading, memory);
  reader.open(inputs.part(0, inputs.total_bytes()));
  std::string complaint;
  std::string place;
  const Record* record = nullptr;
  for (int tried = 0; tried < kRecordsTried && (record = reader.next()) != nullptr; ++tried) {
    if (record->drop) continue;
    if (complaint.empty()) place = inputs.describe(record->position);
    if (const auto answer = is_pair(*sampling.chat, *record, memory, complaint)) return *answer;
  }
  if (!complaint.empty()) throw Error("{}: {}", place, complaint);
  return false;
}

// Each rank has set its own, and the others are zeros, so a sum gives all to all.
void Setup::share_shapes() {
  using Words = std::array<uint64_t, sizeof(InputShape) / sizeof(uint64_t)>;
  constexpr uint64_t kAtOnce = 16384;
  std::vector<Words> shapes;
  for (uint64_t first = 0; first < inputs.size() && world.size() > 1; first += kAtOnce) {
    shapes.resize(std::min(kAtOnce, inputs.size() - first));
    for (size_t i = 0; i < shapes.size(); ++i)
      shapes[i] = std::bit_cast<Words>(inputs.shape(first + i));
    world.sum(std::span(shapes.front().data(), shapes.size() * Words().size()));
    for (size_t i = 0; i < shapes.size(); ++i)
      inputs.set_shape(first + i, std::bit_cast<InputShape>(shapes[i]));
  }
}

void Setup::agree_on_identity(const TokenizerSource& source) {
  world.together([&] {
    const Tokenizing tokenizing{tokenizer->files().front().hash, options.tokenizing,
                                sampling.markers.bos, sampling.markers.eos, options.limit};
    identity.emplace(options_json(tokenizing, options.corpus.reading,
                                  sampling.chat ? chat_options_json(*sampling.chat) : "{}"),
                     inputs);
  });
  std::string leaders = identity->options_json();
  world.broadcast(leaders);
  world.together([&] {
    if (leaders != identity->options_json()) {
      throw Error("{} differs between rank 0 and rank {}; give every host the same file",
                  source.model.string(), world.rank());
    }
  });
}

// Shards beyond those foreseen come from earlier runs, or from parts with very many documents.
// They use the memory of the cache and the other shares, which are idle at such times.
void Setup::check_room_to_index(uint64_t shards) const {
  const uint64_t needed =
      saturating_sub(MemoryShares::memory_to_index(saturating_sub(shards, shards_charged_)),
                     MemoryShares::min_shares());
  if (needed > budget.spare())
    budget.refuse("the index of " + format_count(shards, "shard"), needed);
}

void Setup::refuse_record(const MemoryShortage& shortage, const std::string& where) const {
  const uint64_t encoding =
      shortage.text_bytes() == 0 ? 0 : tokenizer->memory_to_encode(shortage.text_bytes());
  budget.refuse(where + shortage.what(), MemoryShares::spare_for(shortage.needed() + encoding));
}

}  // namespace tokenmill
