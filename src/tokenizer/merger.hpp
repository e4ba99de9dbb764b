#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "merge_table.hpp"

namespace tokenmill {

/// Byte-pair merging: joins the neighbours with the lowest rank, the leftmost of equals, until no
/// two join.
class Merger {
 public:
  explicit Merger(const MergeTable& table) : table_(table) {}

  /// Merges in place and returns how many symbols are left at the front.
  size_t merge(std::span<Symbol> symbols) {
    return symbols.size() <= kMostScanned ? merge_by_scanning(symbols) : merge_by_heap(symbols);
  }

 private:
  static constexpr size_t kMostScanned = 64;

  struct Link {
    uint32_t previous;
    uint32_t next;
    MergeTable::Found merge;  // With the next symbol.
  };

  [[nodiscard]] size_t merge_by_scanning(std::span<Symbol> symbols) const;
  size_t merge_by_heap(std::span<Symbol> symbols);

  const MergeTable& table_;
  std::vector<Link> links_;
  std::vector<uint64_t> heap_;
};

}  // namespace tokenmill
