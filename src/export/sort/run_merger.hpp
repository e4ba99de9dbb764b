#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/position.hpp"
#include "export/sort/fragment.hpp"
#include "storage/file.hpp"

namespace tokenmill {

/// Merges runs: ranges of a file that each hold sorted fragments. Every byte is read once.
class RunMerger {
 public:
  /// The least memory for each run.
  static constexpr uint64_t kMinBlock = 32 * kKiB;

  /// `memory` must be aligned for words. It and `file` must outlive this.
  RunMerger(const File& file, std::span<const ByteRange> runs, std::span<char> memory);

  /// The first fragment that is left, or null. It lasts until `pop`.
  [[nodiscard]] const Fragment* front() const {
    return heap_.empty() ? nullptr : &heap_.front().fragment();
  }
  void pop();

 private:
  struct Cursor {
    [[nodiscard]] const Fragment& fragment() const { return Fragment::at(unread.data()); }

    ByteRange on_disk;
    std::span<char> block;
    std::span<char> unread;  // In the block.
  };

  static bool follows(const Cursor& a, const Cursor& b) {
    return b.fragment().precedes(a.fragment());
  }
  bool fill(Cursor& cursor) const;

  const File& file_;
  std::vector<Cursor> heap_;
};

}  // namespace tokenmill
