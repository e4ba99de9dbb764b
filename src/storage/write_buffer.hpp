#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "storage/file.hpp"

namespace tokenmill {

/// Collects small writes to a file, and passes them on in order, in large blocks.
class WriteBuffer {
 public:
  virtual ~WriteBuffer() = default;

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

 protected:
  void write_held() {
    file().write_at(at_, held_);
    at_ += held_.size();
    held_.clear();
  }

 private:
  virtual File& file() = 0;

  uint64_t at_ = 0;
  std::string held_;
};

}  // namespace tokenmill
