#pragma once

#include <cstdint>
#include <vector>

#include "checkpoint/committed.hpp"
#include "pipeline/output.hpp"
#include "pipeline/pass.hpp"

namespace tokenmill {

/// What earlier runs have left to do.
struct Remaining {
  std::vector<Part> gaps;
  uint64_t parts_reused = 0;
  /// The dataset needs no change at all.
  bool is_complete = false;
};

/// Claims the output folder, checks the shards that earlier runs committed, and divides those
/// among the ranks' `committed`. All ranks call it.
Remaining resume(const Context& context, const Pass& pass, const JobIdentity& identity,
                 const Output& output, Committed& committed);

}  // namespace tokenmill
