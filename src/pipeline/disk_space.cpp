#include "pipeline/disk_space.hpp"

#include <cmath>

#include "core/machine.hpp"
#include "pipeline/corpus_sample.hpp"
#include "pipeline/remote_use.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

// The most bytes of shards for a byte of input: that of a corpus of one-letter lines.
constexpr uint64_t kMaxGrowth = 14;
constexpr uint64_t kMaxGrowthWithMedia = 1000;

}  // namespace

void warn_of_full_disk(const Context& context, const Pass& pass, const Output& output,
                       uint64_t bytes) {
  const World& world = context.world;
  if (is_url(output.layout().folder())) {
    return world.on_leader(
        [&] { announce_scratch(context.console, "up to two shards of each rank wait"); });
  }
  const uint64_t own = bytes / world.size() * output.ranks().size();
  uint64_t free = UINT64_MAX;
  if (output.ranks().is_leader()) free = free_space(output.layout().folder()).value_or(free);
  const uint64_t most = pass.model.rules.has_media() ? kMaxGrowthWithMedia : kMaxGrowth;
  if (world.max(free / most < own ? 1 : 0) == 0) return;

  constexpr double kThousandths = 1000;
  uint64_t growth = 0;
  world.on_leader([&] {
    try {
      const double stored =
          sample_corpus(pass, output.options().compression, 2 * kMiB).array_bytes();
      growth = std::llround(stored / static_cast<double>(pass.corpus.inputs.total_bytes()) *
                            kThousandths);
    } catch (const Error&) {
      growth = 0;  // The run will meet the same, and report it.
    }
    trim_heap();
  });
  const auto needed = static_cast<uint64_t>(static_cast<double>(world.from_leader(growth)) /
                                            kThousandths * static_cast<double>(own));
  if (world.min(needed > free ? world.rank() : world.size()) != world.rank()) return;
  context.console.message(
      fmt::format("warning: about {} will be written to {}{}, which has {} free; make room, "
                  "or the run stops "
                  "when it is full and goes on when run again",
                  format_size(needed), output.layout().folder().string(),
                  output.folders() > 1 ? " on " + host_name() : "", format_size(free)));
}

}  // namespace tokenmill
