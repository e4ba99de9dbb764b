#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "core/numbers.hpp"

namespace tokenmill {

/// A reader's share of memory. What unpacks the open file takes its part first, and the rest is
/// for one large record.
class ReadMemory {
 public:
  explicit ReadMemory(uint64_t share) : share_(share) {}

  [[nodiscard]] uint64_t share() const { return share_; }
  [[nodiscard]] uint64_t for_file() const { return for_file_; }
  [[nodiscard]] uint64_t for_record() const { return share_ - for_file_; }

  /// Raises the file's part to `bytes`, or throws MemoryShortage about `subject` if that does not
  /// leave `in_use` for the record.
  void take_for_file(uint64_t bytes, const std::string& subject, uint64_t in_use = 0) {
    if (bytes + in_use > share_) throw MemoryShortage(subject, bytes + 2 * in_use + 2 * kMiB);
    for_file_ = std::max(for_file_, bytes);
  }

  void leave_file() { for_file_ = 0; }

  [[noreturn]] void refuse_record(const std::string& subject, uint64_t bytes,
                                  uint64_t text_bytes) const {
    throw MemoryShortage(subject, for_file_ + bytes, text_bytes);
  }

 private:
  uint64_t share_;
  uint64_t for_file_ = 0;
};

}  // namespace tokenmill
