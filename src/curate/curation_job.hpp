#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "curate/sources.hpp"
#include "curate/verdicts.hpp"

namespace tokenmill {

/// What the steps of one `curate` share on a rank. The steps run one after another, so each may use
/// all of the budget's spare memory.
struct CurationJob {
  const Context& context;
  const CurateOptions& options;
  const MemoryBudget& budget;
  Sources& sources;
  /// A local folder for checkpoints.
  fs::path work_folder;
  Verdicts& verdicts;
};

/// Calls `visit` for each of this rank's `shards`, and shows the leader's progress as that of the
/// job. All ranks call it.
void for_each_shard(const CurationJob& job, std::span<const SourceShard> shards,
                    const std::function<void(const SourceShard&)>& visit);

/// Names the step that begins, once the job has run long enough for a person to wonder.
void announce_step(const Context& context, std::string_view step);

}  // namespace tokenmill
