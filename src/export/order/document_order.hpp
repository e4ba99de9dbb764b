#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "export/order/mixture.hpp"
#include "export/order/side_filter.hpp"

namespace tokenmill {

/// Slots `first` to `last`.
struct SlotRange {
  uint64_t first = 0;
  uint64_t last = 0;
};

/// Gives each document its slots: none if it is left out, and several if a mix repeats it. The
/// export is in the order of slots, and of document numbers within one slot. Slots may stay empty,
/// so any rank can place any document without knowing the others.
class DocumentOrder {
 public:
  /// All ranks call it. Throws if no document is chosen.
  DocumentOrder(const Context& context, const ExportOptions& options, const ExportSources& sources,
                MemoryBudget& budget);

  /// If so, a document's only slot is its number.
  [[nodiscard]] bool is_sequential() const { return !mixture_ && !options_.is_shuffled; }

  /// Replaces `slots` by the document's.
  void find_slots(size_t source, uint64_t document, std::vector<uint64_t>& slots) const;

  /// One of `count` equal ranges of all slots, and the number of the one that has a slot.
  [[nodiscard]] SlotRange piece(uint64_t number, uint64_t count) const {
    return {scale(slots_, number, count), scale(slots_, number + 1, count)};
  }
  [[nodiscard]] uint64_t piece_of(uint64_t slot, uint64_t count) const {
    return static_cast<uint64_t>((__uint128_t{slot + 1} * count - 1) / slots_);
  }

  /// About how many bytes the ids take. It follows from the datasets and options alone.
  [[nodiscard]] uint64_t expected_bytes() const;

  [[nodiscard]] const SideFilter& side() const { return side_; }
  [[nodiscard]] const std::optional<Mixture>& mixture() const { return mixture_; }

 private:
  const ExportOptions& options_;
  const ExportSources& sources_;
  SideFilter side_;
  std::optional<Mixture> mixture_;
  Permutation shuffle_;
  uint64_t first_place_ = 0;  // Of the shuffle: the one that is slot 0.
  uint64_t slots_;
};

}  // namespace tokenmill
