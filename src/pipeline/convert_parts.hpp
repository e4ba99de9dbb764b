#pragma once

#include <cstdint>

#include "checkpoint/committed.hpp"
#include "checkpoint/job_identity.hpp"
#include "input/work.hpp"
#include "pipeline/context.hpp"
#include "pipeline/output.hpp"
#include "pipeline/pass.hpp"

namespace tokenmill {

/// What one rank converted in this run, and when it ended.
struct RankStats {
  uint64_t bytes = 0;
  double seconds = 0;
};

/// Converts this rank's range and the ranges that it steals, and adds the shards to `committed`.
/// All ranks call it.
RankStats convert_parts(const Context& context, const Pass& pass, const JobIdentity& identity,
                        const Output& output, const Work& work, Committed& committed);

}  // namespace tokenmill
