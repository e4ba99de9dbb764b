#pragma once

#include <cstdint>

#include "curate/disk_array.hpp"
#include "dataset/removals.hpp"

namespace tokenmill {

/// Whether a unit is removed and why, in one byte. Zero means that it stays.
class Fate {
 public:
  Fate() = default;
  /// For any reason but a near duplicate.
  static Fate of(Removal reason) {
    return Fate(static_cast<uint8_t>(kFirstReason + static_cast<uint8_t>(reason)));
  }
  /// `equal_rows` of its sketch, at least one, are those of its match.
  static Fate near_duplicate(size_t equal_rows) { return Fate(static_cast<uint8_t>(equal_rows)); }

  [[nodiscard]] bool is_removed() const { return code_ != 0; }
  [[nodiscard]] bool is_duplicate() const { return code_ != 0 && code_ <= kFirstReason; }
  /// For a unit that is removed.
  [[nodiscard]] Removal reason() const {
    return code_ < kFirstReason ? Removal::near_duplicate
                                : static_cast<Removal>(code_ - kFirstReason);
  }
  [[nodiscard]] size_t equal_rows() const { return code_; }

 private:
  static constexpr uint8_t kFirstReason = 128;
  static_assert(Removal::exact_duplicate == Removal{0});

  explicit Fate(uint8_t code) : code_(code) {}

  uint8_t code_ = 0;
};

/// Words `begin` to `end` of a document.
struct WordSpan {
  uint32_t begin = 0;
  uint32_t end = 0;
};

/// What has been decided about a rank's units, by slot. A resumed job decides it all again from
/// its checkpoints, with the same result.
struct Verdicts {
  Verdicts(const fs::path& folder, uint64_t slots)
      : fates(folder / "fates", slots),
        matches(folder / "matches", slots),
        keepers(folder / "keepers", slots),
        copies(folder / "copies", slots),
        spans(folder / "spans", slots) {}

  DiskArray<Fate> fates;
  /// The unit that a duplicate was verified against, the item that a unit contains, or the number
  /// of the condition or list that removes it.
  DiskArray<uint64_t> matches;
  /// For a duplicate, the unit at the end of its chain of matches.
  DiskArray<uint64_t> keepers;
  /// For such a keeper, how many units were removed in its favour.
  DiskArray<uint64_t> copies;
  /// Where a contaminated unit has its item.
  DiskArray<WordSpan> spans;
};

}  // namespace tokenmill
