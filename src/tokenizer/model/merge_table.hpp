#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "core/machine.hpp"
#include "core/pages.hpp"

namespace tokenmill {

/// A token id, or a number above all ids for a character that is not in the vocabulary.
using Symbol = uint32_t;

/// Maps a pair of adjacent symbols to the rank and result of their merge.
///
/// A word that misses the cache does about three lookups per symbol, and hits are unpredictable.
/// The table is therefore a perfect hash: one slot per lookup and no branch.
class MergeTable {
 public:
  static constexpr unsigned kSymbolBits = 21;
  static constexpr uint32_t kNever = (1U << 22U) - 1;
  /// A sentinel that merges with nothing. It saves the bounds checks at both ends of a word.
  static constexpr Symbol kEdge = (1U << kSymbolBits) - 2;

  struct Merge {
    Symbol left;
    Symbol right;
    Symbol result;
    uint32_t rank;  // The lowest goes first. Merges may share a rank.
  };

  struct Found {
    uint32_t rank;  // kNever if the pair has no merge.
    Symbol result;
  };

  struct Slot {
    uint64_t pair_and_rank;
    Symbol result;
  };

  /// A lookup that is complete except for its last and slowest load, which can be prefetched.
  struct Lookup {
    const Slot* slot;
    uint64_t pair;  // Shifted as in Slot::pair_and_rank.

    [[nodiscard]] Found finish() const {
      const uint64_t difference = slot->pair_and_rank ^ pair;
      return {static_cast<uint32_t>(difference < kNever ? difference : kNever), slot->result};
    }
  };

  /// If a pair is given twice, the last merge wins.
  explicit MergeTable(std::span<const Merge> merges);

  [[nodiscard]] Lookup start_lookup(Symbol left, Symbol right) const {
    const uint64_t pair = pair_of(left, right);
    const uint64_t hash = hash_of(pair);
    return {&slots_[place_of(hash, shifts_[hash >> bucket_shift_])], pair << kRankBits};
  }

  [[nodiscard]] Found find(Symbol left, Symbol right) const {
    return start_lookup(left, right).finish();
  }

  /// Tells this table from all others.
  [[nodiscard]] uint64_t identity() const { return identity_; }

 private:
  static constexpr unsigned kRankBits = 22;

  static uint64_t pair_of(Symbol left, Symbol right) {
    return uint64_t{left} << kSymbolBits | right;
  }
  static uint64_t hash_of(uint64_t pair) { return pair * 0x9E3779B97F4A7C15U; }
  [[nodiscard]] size_t place_of(uint64_t hash, uint16_t shift) const {
    const uint64_t mixed = ((hash ^ (uint64_t{shift} << 24U)) * 0xD6E8FEB86659FD93U) >> 32U;
    return (mixed * slots_.size()) >> 32U;
  }
  bool choose_shifts(std::span<const Merge> merges);

  uint64_t identity_ = random_token();
  size_t bucket_shift_ = 0;
  std::unique_ptr<Pages> pages_;  // Huge pages, to avoid TLB misses.
  std::span<Slot> slots_;
  std::span<uint16_t> shifts_;  // The displacement of each bucket.
};

}  // namespace tokenmill
