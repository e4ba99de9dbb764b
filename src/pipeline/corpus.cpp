#include "pipeline/corpus.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/formats/format.hpp"
#include "input/input_notes.hpp"
#include "input/probe.hpp"
#include "pipeline/remote_use.hpp"

namespace tokenmill {
namespace {

// Each rank has set its own shapes and the others are zeros, so a sum gives every rank all of them.
void share_shapes(const World& world, InputList& inputs) {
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

// A rank that keeps small files probes those that it is likely to convert.
uint64_t first_to_probe(const World& world, const InputList& inputs, uint64_t rank) {
  if (inputs.small_files() == nullptr || rank == world.size())
    return world.share_start(inputs.size(), rank);
  const uint64_t wanted = inputs.file_bytes() / world.size() * rank;
  uint64_t input = 0;
  for (uint64_t bytes = 0; bytes < wanted; ++input) bytes += inputs.stamp(input).size;
  return input;
}

}  // namespace

Corpus list_corpus(const Context& context, const CorpusOptions& options, const fs::path& output,
                   HubCommits& commits, MemoryBudget& budget) {
  const World& world = context.world;
  Listing listing{options.reading.selection, commits};
  Corpus corpus{options.reading, options.skip_bad_records, {}, {}};
  corpus.view = std::make_unique<InputView>(world, InputPaths{options.inputs, output, listing},
                                            budget, corpus.inputs);
  commits = listing.commits;
  for (const std::string& note : listing.notes) {
    if (world.is_leader()) context.console.message(note);
  }
  charge_for_urls(budget, {&output, 1}, corpus.inputs);
  trim_heap();
  budget.charge(world.max(corpus.inputs.memory()));
  budget.advise_spare(MemoryShares::spare_for(advised_memory(corpus.inputs)));
  return corpus;
}

void probe_corpus(const Context& context, Corpus& corpus, const RecordMemory& memory) {
  const World& world = context.world;
  InputList& inputs = corpus.inputs;
  std::optional<std::string> warning;
  world.together([&] {
    memory.lend([&](uint64_t bytes) {
      warning =
          probe_inputs(inputs, first_to_probe(world, inputs, world.rank()),
                       first_to_probe(world, inputs, world.rank() + 1), corpus.reading, bytes);
    });
  });
  if (world.min(warning ? world.rank() : world.size()) == world.rank())
    context.console.message(*warning);
  share_shapes(world, inputs);

  world.on_leader([&] {
    for (const std::string& note : notes_on_inputs(inputs, corpus.reading)) {
      context.console.message(note);
    }
    corpus.ignored_bytes = ignored_bytes(inputs);
  });
  const uint64_t listed = inputs.size();
  inputs.lay_out();
  corpus.ignored_files = listed - inputs.size();
}

}  // namespace tokenmill
