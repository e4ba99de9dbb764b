#pragma once

// The steps of `convert`, in order. All ranks take each.

#include <cstdint>
#include <vector>

#include "setup.hpp"
#include "tokenmill/checkpoint/committed.hpp"
#include "tokenmill/input/work.hpp"

namespace tokenmill {

struct Remaining {
  std::vector<Part> gaps;
  uint64_t parts_reused = 0;
  /// The dataset is complete as it stands.
  bool nothing = false;
};

/// Claims the output folder, and shares out among the ranks the shards that earlier runs committed.
Remaining resume(const Setup& setup, Committed& committed);

/// Converts this rank's run of parts, adding the shards to `committed`.
void convert_parts(const Setup& setup, const Work& work, Committed& committed);

/// Builds the report and the index from what the ranks send, and prints the summary.
void finish(const Setup& setup, const Plan& plan, uint64_t parts_reused, Committed& committed);

}  // namespace tokenmill
