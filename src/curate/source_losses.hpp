#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cluster/group.hpp"
#include "report/sources.hpp"

namespace tokenmill {

/// What stays and what goes of each source that the curated dataset's report names.
class SourceLosses {
 public:
  explicit SourceLosses(std::span<const SourceTotal> sources);

  /// The number of the source that an input belongs to.
  [[nodiscard]] size_t source_of(std::string_view path) const;

  void add(size_t source, uint64_t tokens, bool is_kept) {
    if (is_kept) tokens_[source] += tokens;
    ++(is_kept ? documents_ : removed_)[source];
  }

  /// Adds up those of all ranks, which all call it.
  std::vector<SourceTotal> total(const Group& ranks);

 private:
  std::vector<SourceTotal> sources_;  // The last is for all others.
  std::vector<uint64_t> documents_;
  std::vector<uint64_t> tokens_;
  std::vector<uint64_t> removed_;
};

}  // namespace tokenmill
