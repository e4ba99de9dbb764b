#pragma once

#include "curate/dedup/dedup_memory.hpp"

namespace tokenmill {

/// Marks duplicates in the job's verdicts, with the unit that each matches. All ranks call it.
///
/// The first round groups units by their exact hash, and each later round by one band of their
/// sketch. In a group, a unit is removed if it is similar enough to the group's leader. A unit has
/// one key in a round, so the result does not depend on how keys are divided among ranks and
/// passes.
void remove_duplicates(const CurationJob& job, SketchStore& store, const DedupMemory& memory);

}  // namespace tokenmill
