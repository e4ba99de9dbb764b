#pragma once

#include <vector>

#include "commands/command.hpp"
#include "report/summary.hpp"

namespace tokenmill {

struct MergeOptions {
  std::vector<fs::path> folders;
  fs::path output;
  bool overwrite = false;
};

/// Makes one dataset of the documents of several, in order, or finishes that. It runs on one rank.
DatasetSummary merge(Console& console, const MergeOptions& options);

Command merge_command();

}  // namespace tokenmill
