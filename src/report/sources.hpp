#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/text_size.hpp"

namespace tokenmill {

/// A report names at most so many sources, and has one more row for all others.
inline constexpr size_t kMaxSources = 100;

/// What an input file, or a folder of them, gave to the dataset.
struct SourceTotal {
  std::string name;  // Empty for all others.
  uint64_t files = 0;
  uint64_t documents = 0;
  uint64_t tokens = 0;
  /// The documents that `curate` removed. They are not among the others.
  uint64_t removed = 0;
  /// As it was converted.
  TextSize text = {};

  SourceTotal& operator+=(const SourceTotal& other) {
    files += other.files;
    documents += other.documents;
    tokens += other.tokens;
    removed += other.removed;
    text += other.text;
    return *this;
  }
};

/// `path`, or if that is not UTF-8, a spelling that JSON can hold and that keeps such paths apart.
std::string source_name(std::string_view path);

/// Adds up the totals of one name. Returns the kMaxSources with the most tokens, in that order,
/// and then the others as one, if there are any.
std::vector<SourceTotal> rank_sources(std::span<const SourceTotal> totals);

}  // namespace tokenmill
