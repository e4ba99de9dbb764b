#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/hash.hpp"
#include "input/bookmark.hpp"
#include "input/input_list.hpp"

namespace tokenmill {

/// A byte range of an input file that was read, and its hash.
struct Extent {
  uint64_t input = 0;
  uint64_t offset = 0;
  uint64_t length = 0;
  uint64_t hash = 0;
};

/// Notes every byte that a reader looks at. Its records follow from those bytes and the files'
/// sizes alone, so while these are unchanged the work need not be done again.
///
/// An extent is open while the reader's state rests on it, as a decompressor's does on all that it
/// has read. It then belongs to every part that the reader goes on into.
class ReadHashLog {
 public:
  void note(Position at, std::string_view bytes);

  [[nodiscard]] size_t open_extents() const { return open_.size(); }
  /// Closes all but the first `kept`.
  void close(size_t kept = 0);

  /// All extents so far. Only the open ones stay.
  std::vector<Extent> take();

  /// These pass on the one open extent. `restore` closes all others, and returns where it ends.
  void save(Bookmark& mark) const;
  uint64_t restore(Bookmark& mark);

 private:
  struct Open {
    Extent extent;
    Hasher hasher;
  };

  std::vector<Extent> closed_;
  std::vector<Open> open_;
};

/// Reads extents again. One that goes on from an earlier one costs only its new bytes.
class ExtentChecker {
 public:
  explicit ExtentChecker(const InputList& inputs) : inputs_(inputs) {}

  bool is_unchanged(const Extent& extent);

 private:
  const InputList& inputs_;
  Extent longest_;
  Hasher hasher_;  // Of `longest_`.
};

}  // namespace tokenmill
