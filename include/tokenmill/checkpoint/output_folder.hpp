#pragma once

#include <string_view>
#include <vector>

#include "tokenmill/checkpoint/job_identity.hpp"
#include "tokenmill/dataset/layout.hpp"

namespace tokenmill {

/// A file to keep in the dataset's `tokenizer` folder.
struct TokenizerCopy {
  std::string_view name;
  std::string_view bytes;
};

/// Makes the folder this job's, clears away what a killed run left half done, and returns where
/// the committed shards begin, in order. Another job's output is refused by name, or with
/// `overwrite` removed. Files that tokenmill did not write are never touched.
std::vector<Position> claim_output(const Layout& layout, const JobIdentity& job,
                                   TokenizerCopy tokenizer, bool overwrite);

/// Removes the index and the report, so that the dataset does not look complete while it changes.
void mark_unfinished(const Layout& layout);

/// Removes shards with their lists of rejected records.
void remove_shards(const Layout& layout, std::span<const Position> begins);

}  // namespace tokenmill
