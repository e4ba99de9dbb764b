#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tokenizer/model/merge_lanes.hpp"
#include "tokenizer/model/merge_table.hpp"

namespace tokenmill {

/// The BPE merge loop: merges the adjacent pair with the lowest rank, leftmost first, until no pair
/// merges. A word of any length takes linear time and constant memory.
///
/// Between `begin_batch` and `finish_batch`, short words are deferred so that they can be merged in
/// lockstep. A deferred word yields one handle, which `read_deferred` later expands to its symbols.
class Merger {
 public:
  /// The capacity of `buffer`. Longer words are merged in segments of this size.
  static constexpr size_t kSegment = size_t{16} * 1024;

  static bool is_deferred(Symbol symbol) { return symbol >= kNarrowHandle; }

  /// `produce(push)` supplies a word's initial symbols one by one, and `write` receives the merged
  /// symbols. A word is deferred only if all its symbols are below `plain`.
  template <class Produce, class Write>
  void merge(const MergeTable& table, Produce&& produce, Write&& write,
             Symbol plain = kNarrowHandle) {
    size_t count = 0;
    Symbol highest = 0;
    splice_symbol_.reset();
    produce([&](Symbol symbol) {
      symbols_[count++] = symbol;
      highest = std::max(highest, symbol);
      if (count < kSegment) return;
      for (const Symbol merged : merge_segment(table, count, false)) write(merged);
    });
    for (const Symbol merged : merge_rest(table, count, highest < plain)) write(merged);
  }

  /// Like `merge`, for a word whose `count` initial symbols the caller has written to `buffer`.
  Symbol* buffer() { return symbols_.data(); }
  std::span<const Symbol> merge_buffer(const MergeTable& table, size_t count) {
    splice_symbol_.reset();
    return merge_rest(table, count, true);
  }

  /// Invalidates all earlier handles.
  void begin_batch();
  void finish_batch();
  /// Resets the state after an exception interrupted a batch.
  void abandon_batch() { is_batching_ = false; }

  template <class Write>
  void read_deferred(Symbol handle, Write&& write) const {
    if (handle < kWideHandle) return narrow_.read(handle - kNarrowHandle, write);
    wide_.read(handle - kWideHandle, write);
  }

 private:
  static constexpr size_t kNarrow = 16;
  static constexpr size_t kWide = 64;
  static constexpr Symbol kNarrowHandle = 1U << 30U;
  static constexpr Symbol kWideHandle = 1U << 31U;
  /// How many symbols at the end of a segment are merged again with the next segment.
  static constexpr size_t kOverlap = 2048;

  struct Link {
    uint32_t previous;
    uint32_t next;
    MergeTable::Found merge;  // With the next symbol.
  };

  std::span<const Symbol> merge_rest(const MergeTable& table, size_t count, bool may_defer);
  /// Merges in place and returns how many symbols are left at the front.
  size_t merge_by_heap(const MergeTable& table, std::span<Symbol> symbols);
  std::span<const Symbol> merge_segment(const MergeTable& table, size_t& count, bool word_ends);

  std::vector<Symbol> symbols_ = std::vector<Symbol>(kSegment);
  std::optional<Symbol> splice_symbol_;
  std::vector<Symbol> merged_;
  std::vector<Link> links_;
  std::vector<uint64_t> heap_;

  bool is_batching_ = false;
  const MergeTable* waiting_for_ = nullptr;
  MergeLanes<kNarrow> narrow_;
  MergeLanes<kWide> wide_;
  MergeLanes<kWide> at_once_;
};

}  // namespace tokenmill
