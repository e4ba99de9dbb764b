#pragma once

#include "curate/curation_job.hpp"
#include "curate/words/word_scanner.hpp"

namespace tokenmill {

/// Reads a shard, and commits the file of its SketchColumns. `scanner` is null if they have no
/// bands.
void write_sketches(const CurationJob& job, const SourceShard& shard, WordScanner* scanner,
                    const fs::path& path);

}  // namespace tokenmill
