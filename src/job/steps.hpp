#pragma once

// The steps of `convert`, in order. All ranks take each.

#include <cstdint>
#include <vector>

#include "output.hpp"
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

/// What one rank converted in this run, and when it ended.
struct Effort {
  uint64_t bytes = 0;
  double seconds = 0;
};

/// Claims the output, checks what earlier runs committed, and shares that out among the ranks.
Remaining resume(const Setup& setup, const Output& output, Committed& committed);

/// Warns if what `bytes` of the corpus will become does not fit on the disk.
void warn_of_full_disk(const Setup& setup, const Output& output, uint64_t bytes);

/// Converts this rank's range and what it takes over from others, adding the shards to `committed`.
Effort convert_parts(const Setup& setup, const Output& output, const Work& work,
                     Committed& committed);

/// Builds the report and the index from what the ranks send, and prints the summary.
void finish(const Setup& setup, const Output& output, uint64_t parts_reused, Effort effort,
            Committed& committed);

}  // namespace tokenmill
