#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "storage/pending_file.hpp"

namespace tokenmill {

/// A PendingFile that is written in order, in large blocks.
class BufferedFile {
 public:
  explicit BufferedFile(fs::path target) : pending_(std::move(target)) {}

  /// The path under which it is written.
  [[nodiscard]] const fs::path& partial() { return pending_.file().path(); }
  /// Before the first `add`: leaves the bytes before `offset` as they are.
  void start_at(uint64_t offset) { at_ = offset; }

  void add(std::string_view bytes) {
    held_ += bytes;
    if (held_.size() >= 256 * kKiB) write_held();
  }

  template <class Number>
  void add_number(Number number) {
    add(bytes_of(std::span(&number, 1)));
  }

  void commit() {
    write_held();
    pending_.commit();
  }

 private:
  void write_held() {
    pending_.file().write_at(at_, held_);
    at_ += held_.size();
    held_.clear();
  }

  PendingFile pending_;
  uint64_t at_ = 0;
  std::string held_;
};

}  // namespace tokenmill
