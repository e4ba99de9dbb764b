#pragma once

#include <vector>

#include "curate/dedup/dedup_memory.hpp"
#include "report/curation.hpp"

namespace tokenmill {

/// A leader may itself be removed in a later round. This follows each duplicate's chain of matches
/// to the unit that stays, and notes that in the verdicts. All ranks call it, and the leader gets
/// the largest clusters.
std::vector<Cluster> resolve_clusters(const CurationJob& job, const DedupMemory& memory);

}  // namespace tokenmill
