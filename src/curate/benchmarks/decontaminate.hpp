#pragma once

#include <cstdint>
#include <vector>

#include "curate/curation_job.hpp"
#include "report/curation.hpp"

namespace tokenmill {

/// What a first reading of the benchmarks tells. Only the leader reads them, so only its host needs
/// the files.
struct Benchmarks {
  /// Only the leader has these.
  std::vector<BenchmarkTotal> totals;
  /// Of the words of all items.
  uint64_t hash = 0;
  uint64_t words = 0;
  uint64_t largest_block = 0;
  /// What the reader is given, and how much of that stays in memory after it, such as Arrow's
  /// libraries.
  uint64_t reader_memory = 0;
  uint64_t memory_kept = 0;
};

/// Throws if a file is bad, has nothing to match, or needs more memory. Charges for
/// `memory_kept`. All ranks call it.
Benchmarks survey_benchmarks(const Context& context, const CurateOptions& options,
                             const Sources& sources, MemoryBudget& budget);

/// Marks the units that contain an item, and counts the items found in `benchmarks`. Items that do
/// not fit in memory together take several passes over the dataset. All ranks call it.
void decontaminate(const CurationJob& job, Benchmarks& benchmarks);

}  // namespace tokenmill
