#include "curate/curation_job.hpp"

#include "pipeline/step_progress.hpp"

namespace tokenmill {

void for_each_shard(const CurationJob& job, std::span<const SourceShard> shards,
                    const std::function<void(const SourceShard&)>& visit) {
  const Context& context = job.context;
  uint64_t own = 0;
  for (const SourceShard& shard : shards) own += job.sources.bytes_of(shard);
  StepProgress progress(context, own);
  context.world.together([&] {
    for (const SourceShard& shard : shards) {
      visit(shard);
      progress.add(job.sources.bytes_of(shard));
    }
  });
}

void announce_step(const Context& context, std::string_view step) {
  constexpr double kPatience = 10;
  if (context.world.is_leader() && context.seconds() > kPatience) context.console.message(step);
}

}  // namespace tokenmill
