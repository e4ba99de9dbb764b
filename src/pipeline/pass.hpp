#pragma once

#include "checkpoint/job_identity.hpp"
#include "pipeline/corpus.hpp"
#include "pipeline/model.hpp"
#include "pipeline/pass_options.hpp"

namespace tokenmill {

/// What every rank knows before a pass over the corpus.
struct Pass {
  MemoryPlan memory;
  Corpus corpus;
  Model model;
  /// Of all that it takes from the hub. Only the leader has them.
  HubCommits hub_commits = {};
};

/// Checks all that can be checked beforehand, and writes nothing. All ranks call it.
/// With `goes_on`, it keeps to the commits and tokenizer rules of the job that is in the output.
Pass prepare_pass(const Context& context, PassOptions options, bool goes_on = false);

/// Throws unless all ranks have the same tokenizer. `pass` must outlive the result.
JobIdentity agree_on_identity(const World& world, const PassOptions& options, const Pass& pass);

}  // namespace tokenmill
