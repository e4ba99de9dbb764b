#pragma once

#include <span>
#include <vector>

#include "checkpoint/job_identity.hpp"
#include "core/tokenizer_file.hpp"
#include "dataset/layout.hpp"

namespace tokenmill {

/// Makes the folder this job's, clears away what a killed run left half done, and returns where
/// the committed shards begin, in order. Another job's output is refused by name, or with
/// `overwrite` removed. Files that tokenmill did not write are never touched.
std::vector<Position> claim_output(const Layout& layout, const JobIdentity& job,
                                   std::span<const TokenizerFile> tokenizer, bool overwrite);

/// The files of a dataset's copy of its tokenizer. The model comes first.
std::vector<TokenizerFile> tokenizer_files_in(const Layout& layout);

/// Whether the dataset's tokenizer folder has these files, unedited, and no others. It reads the
/// files, and does not use their `hash`.
bool holds_exact_copies(const Layout& layout, std::span<const TokenizerFile> files);

/// Removes the index and the report, so that the dataset does not look complete while it changes.
void mark_unfinished(const Layout& layout);

/// Removes shards with their lists of rejected records.
void remove_shards(const Layout& layout, std::span<const Position> begins);

/// Removes what an unfinished `curate` keeps for its next run.
void remove_checkpoints(const Layout& layout);

}  // namespace tokenmill
