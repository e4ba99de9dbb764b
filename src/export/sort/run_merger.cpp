#include "export/sort/run_merger.hpp"

#include <algorithm>
#include <cstring>

namespace tokenmill {

RunMerger::RunMerger(const File& file, std::span<const ByteRange> runs, std::span<char> memory)
    : file_(file) {
  const size_t block = std::min(memory.size() / runs.size() / kKiB * kKiB, 4 * kMiB);
  for (size_t i = 0; i < runs.size(); ++i) {
    Cursor cursor{runs[i], memory.subspan(i * block, block), memory.first(0)};
    if (fill(cursor)) heap_.push_back(cursor);
  }
  std::ranges::make_heap(heap_, follows);
}

// Makes sure that the cursor's next fragment is whole in its block. False at the end of the run.
bool RunMerger::fill(Cursor& cursor) const {
  const size_t left = cursor.unread.size();
  if (left >= sizeof(Fragment) && left >= cursor.fragment().whole().size()) return true;
  std::memmove(cursor.block.data(), cursor.unread.data(), left);
  const std::span room =
      cursor.block.subspan(left, std::min(cursor.block.size() - left, cursor.on_disk.size()));
  file_.read_exactly(cursor.on_disk.begin, room);
  cursor.on_disk.begin += room.size();
  cursor.unread = cursor.block.first(left + room.size());
  return !cursor.unread.empty();
}

void RunMerger::pop() {
  std::ranges::pop_heap(heap_, follows);
  Cursor& cursor = heap_.back();
  cursor.unread = cursor.unread.subspan(cursor.fragment().whole().size());
  if (fill(cursor)) {
    std::ranges::push_heap(heap_, follows);
  } else {
    heap_.pop_back();
  }
}

}  // namespace tokenmill
