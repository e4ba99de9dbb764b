#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tokenizer/model/merge_table.hpp"

namespace tokenmill {

/// Merges many words of up to `Width` symbols side by side, one merge of each in a round. Within
/// one word each merge waits for the look-ups of the last; here those of other words fill the wait.
template <size_t Width>
class MergeLanes {
 public:
  static constexpr size_t kLanes = 4096 / Width;

  [[nodiscard]] bool full() const { return used_ == kLanes; }

  /// Takes a word of one symbol or more, and returns its lane.
  size_t add(const MergeTable& table, std::span<const Symbol> symbols);

  /// Merges all that were added since `clear`.
  void merge(const MergeTable& table);

  template <class Write>
  void read(size_t number, Write&& write) const {
    const Lane& lane = lanes_[number];
    for (size_t at = 0; at != Width; at = lane.next[at]) write(lane.symbols[at]);
  }

  void clear() { used_ = asked_ = 0; }

 private:
  // Symbols stay where they are, in a linked list. Place `Width` is beyond both of its ends.
  struct Lane {
    /// Of each symbol's merge with the next: its rank and its place as one number, so that the
    /// least is the best and leftmost.
    alignas(16) std::array<uint32_t, Width + 1> order;
    std::array<Symbol, Width + 1> results;
    std::array<Symbol, Width + 1> symbols;
    std::array<uint8_t, Width + 1> previous;
    std::array<uint8_t, Width + 1> next;

    [[nodiscard]] uint32_t best() const;
  };

  /// A pair whose slot is on its way from memory.
  struct Pending {
    MergeTable::Question question;
    Lane* lane;
    size_t place;
  };

  static Pending ask(const MergeTable& table, Lane& lane, size_t place, Symbol left, Symbol right);
  static void take_answers(std::span<const Pending> pending);

  std::vector<Lane> lanes_ = std::vector<Lane>(kLanes);
  size_t used_ = 0;
  std::vector<Pending> pending_ = std::vector<Pending>(kLanes * Width);
  size_t asked_ = 0;
  std::array<Lane*, kLanes> active_{};
  std::array<uint8_t, kLanes> places_{};
};

}  // namespace tokenmill
