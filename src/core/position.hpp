#pragma once

#include <compare>
#include <cstdint>

namespace tokenmill {

/// A place in the corpus: an input's number and a byte offset in it. It stays meaningful when
/// another input changes size, which an offset into the whole corpus would not.
struct Position {
  uint64_t input = 0;
  uint64_t offset = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): the check misreads a defaulted <=>.
  auto operator<=>(const Position&) const = default;
};

/// The records that start at or after `begin` and before `end`.
struct Part {
  Position begin;
  Position end;

  bool operator==(const Part&) const = default;
};

/// Bytes `begin` to `end` of the corpus's byte space, or of the work that is left in it.
struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  [[nodiscard]] uint64_t size() const { return end - begin; }
  bool operator==(const ByteRange&) const = default;
};

}  // namespace tokenmill
