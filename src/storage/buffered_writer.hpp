#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "storage/file.hpp"

namespace tokenmill {

/// Writes a range of an existing file, from an offset on, in large blocks.
class BufferedWriter {
 public:
  BufferedWriter(const fs::path& path, uint64_t offset)
      : file_(File::update(path, offset)), at_(offset) {}

  void add(std::string_view bytes) {
    held_ += bytes;
    if (held_.size() >= 256 * kKiB) write_held();
  }

  template <class Number>
  void add_number(Number number) {
    add(bytes_of(std::span(&number, 1)));
  }

  void close() {
    write_held();
    file_.sync_and_close();
  }

 private:
  void write_held() {
    file_.write_at(at_, held_);
    at_ += held_.size();
    held_.clear();
  }

  File file_;
  uint64_t at_;
  std::string held_;
};

}  // namespace tokenmill
