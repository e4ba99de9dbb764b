#pragma once

#include <cstdint>
#include <span>

#include "core/hash.hpp"
#include "core/pages.hpp"

namespace tokenmill {

/// For each key, the best of the units that have it: the leader of that bucket. A bucket of any
/// size takes one slot.
///
/// An entry is a key that is not zero, then a priority of any number of words, then the unit. The
/// entry that is least, word by word, is the best.
class LeaderTable {
 public:
  LeaderTable(size_t entry_words, uint64_t max_slots)
      : words_(entry_words),
        memory_(max_slots * entry_words * sizeof(uint64_t), Pages::Size::huge) {}

  /// The rank whose table holds a key. It depends on other bits than the key's slot does.
  static uint32_t rank_of(uint64_t key, uint64_t ranks) {
    return static_cast<uint32_t>((mix_bits(key) & UINT32_MAX) * ranks >> 32U);
  }

  /// Empties the table. `slots` is at most `max_slots`.
  void reset(uint64_t slots);

  void add(std::span<const uint64_t> entries);
  /// Writes the leader for each entry. All must have been added, with no overflow.
  void find(std::span<const uint64_t> entries, std::span<uint64_t> leaders);

  /// Whether some key was added twice.
  [[nodiscard]] bool has_collision() const { return has_collision_; }
  /// Whether some key found no room.
  [[nodiscard]] bool has_overflow() const { return has_overflow_; }

 private:
  /// Calls `visit(i, entry, slot)` with the slot that has the entry's key, or else a free one.
  template <class Visit>
  void probe(std::span<const uint64_t> entries, Visit visit);

  size_t words_;
  Pages memory_;
  uint64_t slots_ = 0;
  uint64_t used_ = 0;
  bool has_collision_ = false;
  bool has_overflow_ = false;
};

}  // namespace tokenmill
