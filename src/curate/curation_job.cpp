#include "curate/curation_job.hpp"

#include "report/html.hpp"
#include "report/progress_line.hpp"

namespace tokenmill {

void for_each_shard(const CurationJob& job, std::span<const SourceShard> shards,
                    const std::function<void(const SourceShard&)>& visit) {
  const Context& context = job.context;
  uint64_t own = 0;
  for (const SourceShard& shard : shards) own += job.sources.bytes_of(shard);
  const uint64_t total = context.world.sum(own);
  ProgressLine line(total, 0, context.console.is_terminal());
  const double start = context.seconds();
  context.world.together([&] {
    double done = 0;
    for (const SourceShard& shard : shards) {
      visit(shard);
      if (!context.world.is_leader()) continue;
      done += share_of(job.sources.bytes_of(shard), own) * static_cast<double>(total);
      context.console.progress(line.update(static_cast<uint64_t>(done), context.seconds() - start));
    }
  });
  context.console.progress(line.clear());
}

void announce_step(const Context& context, std::string_view step) {
  constexpr double kPatience = 10;
  if (context.world.is_leader() && context.seconds() > kPatience) context.console.message(step);
}

}  // namespace tokenmill
