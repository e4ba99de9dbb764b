#include <algorithm>
#include <cmath>

#include "digest_sink.hpp"
#include "memory_plan.hpp"
#include "steps.hpp"
#include "tokenmill/core/machine.hpp"
#include "tokenmill/core/pages.hpp"
#include "tokenmill/dataset/shard_writer.hpp"
#include "tokenmill/input/record_reader.hpp"
#include "tokenmill/job/console.hpp"

namespace tokenmill {
namespace {

// What lines of one letter become, which no corpus outdoes by much.
constexpr uint64_t kMostGrowth = 14;
constexpr uint64_t kMostGrowthWithMedia = 1000;

// Bytes of shards for a byte of the corpus, from a few stretches spread over it.
double sample_growth(const Setup& setup) {
  constexpr uint64_t kStretches = 16;
  constexpr uint64_t kStretch = 32 * kKiB;
  constexpr uint64_t kMostSampled = 16 * kMiB;

  const InputList& inputs = setup.inputs;
  const uint64_t total = inputs.total_bytes();
  const uint64_t memory = MemoryShares::of(setup.budget.spare()).records;
  RecordReader reader(inputs, setup.options.corpus.reading, memory);
  const auto encoder = setup.tokenizer->make_encoder(setup.options.encoder);
  DigestSink sink(*setup.tokenizer, *encoder, setup.sampling, memory);

  uint64_t sampled = 0;
  for (uint64_t i = 0; i < kStretches && sampled < kMostSampled; ++i) {
    Part part = inputs.part(total / kStretches * i, total);
    const InputShape& shape = inputs.shape(part.begin.input);
    if (shape.is_sequential || shape.rows > 0) part.begin.offset = 0;
    reader.open(part);
    const Record* record = reader.next();
    if (record == nullptr) continue;
    const uint64_t first = inputs.byte_of(record->position);
    for (; record != nullptr && inputs.byte_of(record->position) < first + kStretch;
         record = reader.next()) {
      sink.add(*record, inputs.path(record->position.input));
    }
    sampled += (record != nullptr ? inputs.byte_of(record->position) : total) - first;
  }
  const uint64_t stored = sink.data_bytes() + sink.documents() * ShardWriter::kMemoryPerDocument;
  return static_cast<double>(stored) / static_cast<double>(std::max<uint64_t>(sampled, 1));
}

}  // namespace

void warn_of_full_disk(const Setup& setup, const Output& output, uint64_t bytes) {
  const World& world = setup.world;
  const uint64_t own = bytes / world.size() * output.ranks().size();
  uint64_t free = UINT64_MAX;
  if (output.ranks().is_leader()) {
    std::error_code ignored;
    const fs::space_info space = fs::space(setup.layout.folder(), ignored);
    if (space.capacity > 0) free = space.available;  // Mounts of object stores tell nothing.
  }
  const std::optional<ChatOptions>& chat = setup.sampling.chat;
  const uint64_t most = chat && chat->processor ? kMostGrowthWithMedia : kMostGrowth;
  if (world.max(free / most < own ? 1 : 0) == 0) return;

  constexpr double kThousandths = 1000;
  uint64_t growth = 0;
  world.on_leader([&] {
    try {
      growth = std::llround(sample_growth(setup) * kThousandths);
    } catch (const Error&) {
      growth = 0;  // The run will meet the same, and report it.
    }
    trim_heap();
  });
  const auto needed = static_cast<uint64_t>(static_cast<double>(world.leaders(growth)) /
                                            kThousandths * static_cast<double>(own));
  if (world.min(needed > free ? world.rank() : world.size()) != world.rank()) return;
  print_message(fmt::format(
      "warning: about {} will be written to {}{}, which has {} free; make room, or the run stops "
      "when it is full and goes on when run again",
      format_size(needed), setup.layout.folder().string(),
      output.folders() > 1 ? " on " + host_name() : "", format_size(free)));
}

}  // namespace tokenmill
