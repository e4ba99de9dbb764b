#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/merge_table.hpp"

namespace tokenmill {

/// Byte-pair merging: joins the neighbours with the lowest rank, the leftmost of equals, until no
/// two join. A word of any length takes linear time and constant memory.
class Merger {
 public:
  /// `spell(push)` gives a word's first symbols one by one, and `write` gets the merged ones.
  template <class Spell, class Write>
  void merge(const MergeTable& table, Spell&& spell, Write&& write) {
    count_ = 0;
    seam_.reset();
    spell([&](Symbol symbol) {
      symbols_[count_++] = symbol;
      if (count_ < kStretch) return;
      for (const Symbol merged : merge_stretch(table, false)) write(merged);
    });
    std::span<const Symbol> rest;
    if (count_ <= kMostScanned) {
      rest = {symbols_.data(), merge_by_scanning(table, {symbols_.data(), count_})};
    } else {
      rest = merge_stretch(table, true);
    }
    for (const Symbol merged : rest) write(merged);
  }

 private:
  static constexpr size_t kMostScanned = 64;
  static constexpr size_t kStretch = size_t{16} * 1024;
  /// How much of a stretch is merged again with what follows.
  static constexpr size_t kOverlap = 2048;

  struct Link {
    uint32_t previous;
    uint32_t next;
    MergeTable::Found merge;  // With the next symbol.
  };

  /// Both merge in place and return how many symbols are left at the front.
  static size_t merge_by_scanning(const MergeTable& table, std::span<Symbol> symbols);
  size_t merge_by_heap(const MergeTable& table, std::span<Symbol> symbols);

  std::span<const Symbol> merge_stretch(const MergeTable& table, bool word_ends);

  std::vector<Symbol> symbols_ = std::vector<Symbol>(kStretch);
  size_t count_ = 0;
  std::optional<Symbol> seam_;
  std::vector<Symbol> merged_;
  std::vector<Link> links_;
  std::vector<uint64_t> heap_;
};

}  // namespace tokenmill
