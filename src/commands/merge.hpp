#pragma once

#include <vector>

#include "storage/file.hpp"

namespace tokenmill {

struct MergeOptions {
  std::vector<fs::path> folders;
  fs::path output;
  bool overwrite = false;
};

/// Makes one dataset of the documents of several, in order, or finishes that. It runs on one rank.
void merge(const MergeOptions& options);

}  // namespace tokenmill
