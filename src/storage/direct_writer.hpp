#pragma once

#include <cstdint>
#include <future>
#include <optional>
#include <span>
#include <string_view>

#include "storage/file.hpp"

namespace tokenmill {

/// Streams bytes to a file on a local disk with direct I/O. The page cache would take a sixth of a
/// fast job's time, for pages that are dropped as soon as they are on the disk. A thread waits for
/// the disk to take one half of the buffer, while the other half fills.
class DirectWriter {
 public:
  /// `offset` and the buffer must be aligned to pages. With no buffer, or on another filesystem, it
  /// only passes each write on to `file`. Both must outlive it.
  DirectWriter(File& file, uint64_t offset, std::span<char> buffer);

  void append(std::string_view bytes);

  /// Must follow the last `append`. The file's own sync then covers all bytes.
  void finish();

 private:
  void wait();

  File& file_;
  uint64_t offset_;  // Of `filling_`.
  std::optional<File> direct_;
  std::span<char> filling_;
  std::span<char> other_;
  size_t filled_ = 0;
  std::future<void> writing_;  // Last, since destroying it waits for the thread.
};

}  // namespace tokenmill
