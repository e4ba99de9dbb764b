// The steps that judge each unit alone, and read no ids. All ranks call them.

#pragma once

#include "curate/curation_job.hpp"

namespace tokenmill {

/// --where.
void remove_by_conditions(const CurationJob& job);

/// --min-length, and --max-length with --overlong drop. Cuts are made when the shards are written.
void remove_by_length(const CurationJob& job);

}  // namespace tokenmill
