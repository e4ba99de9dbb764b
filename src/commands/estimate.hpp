#pragma once

#include <cstdint>

#include "commands/convert.hpp"

namespace tokenmill {

struct EstimateOptions {
  ConvertOptions job;
  /// The ranks that the job would have.
  uint64_t ranks = 1;
  bool json = false;
};

/// Prints what a conversion would give and cost, and writes nothing. All ranks call it.
void estimate(const World& world, const EstimateOptions& options);

}  // namespace tokenmill
