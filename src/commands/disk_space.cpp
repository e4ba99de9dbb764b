#include <cmath>

#include "commands/console.hpp"
#include "commands/estimate/corpus_sample.hpp"
#include "commands/steps.hpp"
#include "core/machine.hpp"
#include "core/pages.hpp"

namespace tokenmill {
namespace {

// What lines of one letter become, which no corpus outdoes by much.
constexpr uint64_t kMaxGrowth = 14;
constexpr uint64_t kMaxGrowthWithMedia = 1000;

// Bytes of shards for a byte of the corpus.
double sample_growth(const Setup& setup) {
  constexpr uint64_t kSampled = 2 * kMiB;
  return sample_corpus(setup, kSampled).array_bytes() /
         static_cast<double>(setup.inputs.total_bytes());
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
  const uint64_t most = chat && chat->processor ? kMaxGrowthWithMedia : kMaxGrowth;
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
  const auto needed = static_cast<uint64_t>(static_cast<double>(world.from_leader(growth)) /
                                            kThousandths * static_cast<double>(own));
  if (world.min(needed > free ? world.rank() : world.size()) != world.rank()) return;
  print_message(fmt::format(
      "warning: about {} will be written to {}{}, which has {} free; make room, or the run stops "
      "when it is full and goes on when run again",
      format_size(needed), setup.layout.folder().string(),
      output.folders() > 1 ? " on " + host_name() : "", format_size(free)));
}

}  // namespace tokenmill
