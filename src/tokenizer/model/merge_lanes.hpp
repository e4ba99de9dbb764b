#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tokenizer/model/merge_table.hpp"

namespace tokenmill {

/// Runs BPE on many words of up to `Width` symbols in lockstep, one merge per word and round.
/// Within a word each merge depends on the previous lookup, so interleaving words hides memory
/// latency.
template <size_t Width>
class MergeLanes {
 public:
  static constexpr size_t kLanes = 4096 / Width;

  [[nodiscard]] bool full() const { return used_ == kLanes; }

  /// Adds a non-empty word and returns its lane.
  size_t add(const MergeTable& table, std::span<const Symbol> symbols);

  /// Merges all words added since `clear`.
  void merge(const MergeTable& table);

  template <class Write>
  void read(size_t number, Write&& write) const {
    const Lane& lane = lanes_[number];
    for (size_t at = 0; at != Width; at = lane.next[at]) write(lane.symbols[at]);
  }

  void clear() { used_ = pending_count_ = 0; }

 private:
  // A doubly linked list of symbols. Index `Width` is the sentinel at both ends.
  struct Lane {
    /// The priority of merging each symbol with the next: rank and position packed into one number,
    /// so the minimum is the lowest-ranked, leftmost merge.
    alignas(16) std::array<uint32_t, Width + 1> order;
    std::array<Symbol, Width + 1> results;
    std::array<Symbol, Width + 1> symbols;
    std::array<uint8_t, Width + 1> previous;
    std::array<uint8_t, Width + 1> next;

    [[nodiscard]] uint32_t best() const;
  };

  /// A pair whose slot is being prefetched.
  struct Pending {
    MergeTable::Lookup lookup;
    Lane* lane;
    size_t place;
  };

  static Pending start_lookup(const MergeTable& table, Lane& lane, size_t place, Symbol left,
                              Symbol right);
  static void finish_lookups(std::span<const Pending> pending);

  std::vector<Lane> lanes_ = std::vector<Lane>(kLanes);
  size_t used_ = 0;
  std::vector<Pending> pending_ = std::vector<Pending>(kLanes * Width);
  size_t pending_count_ = 0;
  std::array<Lane*, kLanes> active_{};
  std::array<uint8_t, kLanes> places_{};
};

}  // namespace tokenmill
