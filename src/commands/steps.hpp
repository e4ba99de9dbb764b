#pragma once

// The steps of `convert`, in order. All ranks take each.

#include <cstdint>
#include <vector>

#include "checkpoint/committed.hpp"
#include "commands/output.hpp"
#include "commands/setup.hpp"
#include "input/work.hpp"

namespace tokenmill {

struct Remaining {
  std::vector<Part> gaps;
  uint64_t parts_reused = 0;
  /// The dataset is complete as it stands.
  bool nothing = false;
};

/// What one rank converted in this run, and when it ended.
struct RankStats {
  uint64_t bytes = 0;
  double seconds = 0;
};

/// Claims the output, checks what earlier runs committed, and shares that out among the ranks.
Remaining resume(const Setup& setup, const Output& output, Committed& committed);

/// Warns if what `bytes` of the corpus will become does not fit on the disk.
void warn_of_full_disk(const Setup& setup, const Output& output, uint64_t bytes);

/// Converts this rank's range and what it takes over from others, adding the shards to `committed`.
RankStats convert_parts(const Setup& setup, const Output& output, const Work& work,
                        Committed& committed);

/// Builds the report and the index from what the ranks send, and prints the summary.
void finish(const Setup& setup, const Output& output, uint64_t parts_reused, RankStats effort,
            Committed& committed);

}  // namespace tokenmill
