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

/// Byte-pair merging: joins the neighbours with the lowest rank, the leftmost of equals, until no
/// two join. A word of any length takes linear time and constant memory.
///
/// Between `begin_batch` and `settle`, a short word is put off so that it can be merged beside
/// others. Its result is then a single ticket, which `redeem` turns into its symbols.
class Merger {
 public:
  /// The most symbols that `room` takes.
  static constexpr size_t kStretch = size_t{16} * 1024;

  static bool is_ticket(Symbol symbol) { return symbol >= kNarrowTicket; }

  /// `spell(push)` gives a word's first symbols one by one, and `write` gets the merged ones. A
  /// word is put off only if all its symbols are below `plain`.
  template <class Spell, class Write>
  void merge(const MergeTable& table, Spell&& spell, Write&& write, Symbol plain = kNarrowTicket) {
    size_t count = 0;
    Symbol highest = 0;
    seam_.reset();
    spell([&](Symbol symbol) {
      symbols_[count++] = symbol;
      highest = std::max(highest, symbol);
      if (count < kStretch) return;
      for (const Symbol merged : merge_stretch(table, count, false)) write(merged);
    });
    for (const Symbol merged : merge_rest(table, count, highest < plain)) write(merged);
  }

  /// The same for a word whose `count` symbols the caller has written to `room`.
  Symbol* room() { return symbols_.data(); }
  std::span<const Symbol> merge_room(const MergeTable& table, size_t count) {
    seam_.reset();
    return merge_rest(table, count, true);
  }

  /// Ends the use of all earlier tickets.
  void begin_batch();
  void settle();
  /// Leaves a batch that an exception has broken off.
  void abandon_batch() { is_batching_ = false; }

  template <class Write>
  void redeem(Symbol ticket, Write&& write) const {
    if (ticket < kWideTicket) return narrow_.read(ticket - kNarrowTicket, write);
    wide_.read(ticket - kWideTicket, write);
  }

 private:
  static constexpr size_t kNarrow = 16;
  static constexpr size_t kWide = 64;
  static constexpr Symbol kNarrowTicket = 1U << 30U;
  static constexpr Symbol kWideTicket = 1U << 31U;
  /// How much of a stretch is merged again with what follows.
  static constexpr size_t kOverlap = 2048;

  struct Link {
    uint32_t previous;
    uint32_t next;
    MergeTable::Found merge;  // With the next symbol.
  };

  std::span<const Symbol> merge_rest(const MergeTable& table, size_t count, bool may_wait);
  /// Merges in place and returns how many symbols are left at the front.
  size_t merge_by_heap(const MergeTable& table, std::span<Symbol> symbols);
  std::span<const Symbol> merge_stretch(const MergeTable& table, size_t& count, bool word_ends);

  std::vector<Symbol> symbols_ = std::vector<Symbol>(kStretch);
  std::optional<Symbol> seam_;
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
