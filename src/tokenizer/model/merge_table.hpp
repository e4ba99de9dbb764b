#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "core/pages.hpp"

namespace tokenmill {

/// A token's id, or a number above all ids for a character that is no token.
using Symbol = uint32_t;

/// Which neighbouring symbols join, into what, and how soon.
///
/// A word that misses the cache asks this about three times for each symbol, and whether a pair is
/// there cannot be predicted. So it is a perfect hash: one slot to look at, and no branch. The
/// slots of a large vocabulary outgrow the processor's cache, so each has a byte of its hash in a
/// smaller table, which sends most absent pairs to one spare slot.
class MergeTable {
 public:
  static constexpr unsigned kSymbolBits = 21;
  static constexpr uint32_t kNever = (1U << 22U) - 1;
  /// Joins nothing, and so spares the tests for the two ends of a word.
  static constexpr Symbol kEdge = (1U << kSymbolBits) - 2;

  struct Merge {
    Symbol left;
    Symbol right;
    Symbol result;
    uint32_t rank;  // The lowest goes first. Merges may share a rank.
  };

  struct Found {
    uint32_t rank;  // kNever if the two do not join.
    Symbol result;
  };

  struct Slot {
    uint64_t pair_and_rank;
    Symbol result;
  };

  /// A look-up up to its last and slowest load.
  struct Question {
    const Slot* slot;
    uint64_t pair;  // Placed as in a slot.

    [[nodiscard]] Found answer() const {
      const uint64_t difference = slot->pair_and_rank ^ pair;
      return {static_cast<uint32_t>(difference < kNever ? difference : kNever), slot->result};
    }
  };

  /// Of merges with the same pair, the last counts.
  explicit MergeTable(std::span<const Merge> merges);

  [[nodiscard]] Question ask(Symbol left, Symbol right) const {
    const uint64_t pair = pair_of(left, right);
    const uint64_t hash = hash_of(pair);
    const size_t place = place_of(hash, shifts_[hash >> bucket_shift_]);
    return {&slots_[place & (0 - size_t{tags_[place] == tag_of(hash)})], pair << kRankBits};
  }

  [[nodiscard]] Found find(Symbol left, Symbol right) const { return ask(left, right).answer(); }

 private:
  static constexpr unsigned kRankBits = 22;

  static uint64_t pair_of(Symbol left, Symbol right) {
    return uint64_t{left} << kSymbolBits | right;
  }
  static uint64_t hash_of(uint64_t pair) { return pair * 0x9E3779B97F4A7C15U; }
  /// Never zero, which marks a free slot.
  static uint8_t tag_of(uint64_t hash) { return static_cast<uint8_t>(hash >> 32U | 1U); }
  [[nodiscard]] size_t place_of(uint64_t hash, uint16_t shift) const {
    const uint64_t mixed = ((hash ^ (uint64_t{shift} << 24U)) * 0xD6E8FEB86659FD93U) >> 32U;
    return (mixed * slots_.size()) >> 32U;
  }
  bool choose_shifts(std::span<const Merge> merges);

  unsigned bucket_shift_ = 0;
  std::unique_ptr<Pages> pages_;  // Huge ones: with small pages most look-ups miss the TLB too.
  std::span<Slot> slots_;         // The first is the spare.
  std::span<uint16_t> shifts_;    // For each bucket of pairs, what sends them all to free slots.
  std::span<uint8_t> tags_;
};

}  // namespace tokenmill
