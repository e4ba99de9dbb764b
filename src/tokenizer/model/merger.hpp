#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tokenizer/model/merge_batch.hpp"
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

  /// Words beyond these are merged one by one.
  static constexpr size_t kBatchSymbols = size_t{8} * 1024;

  static bool is_deferred(Symbol symbol) { return symbol >= kFirstHandle; }

  /// `produce(push)` supplies a word's initial symbols one by one, and `write` receives the merged
  /// symbols. A word is deferred only if all its symbols are below `plain`.
  template <class Produce, class Write>
  void merge(const MergeTable& table, Produce&& produce, Write&& write,
             Symbol plain = kFirstHandle) {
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
    if (count >= 2 && may_join_batch(count)) return defer(table, count);
    splice_symbol_.reset();
    return merge_rest(table, count, true);
  }

  /// Invalidates all earlier handles.
  void begin_batch();
  void finish_batch();
  /// Resets the state after an exception interrupted a batch.
  void abandon_batch() { is_batching_ = false; }

  /// MergeBatch::kPadding symbols may be read past its end.
  [[nodiscard]] std::span<const Symbol> read_deferred(Symbol handle) const {
    return batch_.result(handle - kFirstHandle);
  }

 private:
  static constexpr Symbol kFirstHandle = 1U << 30U;
  /// How many symbols at the end of a segment are merged again with the next segment.
  static constexpr size_t kOverlap = 2048;

  struct Link {
    uint32_t previous;
    uint32_t next;
    MergeTable::Found merge;  // With the next symbol.
  };

  std::span<const Symbol> merge_rest(const MergeTable& table, size_t count, bool may_defer);
  [[nodiscard]] bool may_join_batch(size_t count) const {
    return is_batching_ && count <= MergeBatch::kMaxWord && batch_.has_room(count);
  }

  std::span<const Symbol> defer(const MergeTable& table, size_t count) {
    waiting_for_ = &table;
    handle_ = kFirstHandle + batch_.add({symbols_.data(), count});
    return {&handle_, 1};
  }

  /// Merges in place and returns how many symbols are left at the front.
  size_t merge_by_heap(const MergeTable& table, std::span<Symbol> symbols);
  std::span<const Symbol> merge_segment(const MergeTable& table, size_t& count, bool word_ends);

  std::vector<Symbol> symbols_ = std::vector<Symbol>(kSegment + MergeBatch::kPadding);
  std::optional<Symbol> splice_symbol_;
  std::vector<Symbol> merged_;
  std::vector<Link> links_;
  std::vector<uint64_t> heap_;

  bool is_batching_ = false;
  const MergeTable* waiting_for_ = nullptr;
  Symbol handle_ = 0;
  MergeBatch batch_{kBatchSymbols};
  MergeBatch at_once_{MergeBatch::kMaxWord + 2};
};

}  // namespace tokenmill
