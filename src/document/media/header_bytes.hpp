#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "storage/file.hpp"

namespace tokenmill {

/// The bytes of an image in memory, or of a file that is read a page at a time. Past the end they
/// are zeros.
class HeaderBytes {
 public:
  explicit HeaderBytes(const File& file) : file_(&file) {}
  explicit HeaderBytes(std::string_view content) : held_(content) {}
  HeaderBytes(const HeaderBytes&) = delete;
  HeaderBytes& operator=(const HeaderBytes&) = delete;

  uint64_t byte(uint64_t at) {
    is_short_ = is_short_ || !holds(at);
    return is_short_ ? 0 : static_cast<unsigned char>(held_[at - start_]);
  }

  uint64_t big(uint64_t at, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; ++i) value = value << 8U | byte(at + i);
    return value;
  }

  uint64_t little(uint64_t at, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; ++i) value |= byte(at + i) << (8 * i);
    return value;
  }

  bool has(uint64_t at, std::string_view wanted) { return text(at, wanted.size()) == wanted; }

  /// Shorter than `size` if the image ends first.
  std::string text(uint64_t at, uint64_t size) {
    std::string bytes;
    while (bytes.size() < size && holds(at + bytes.size())) {
      bytes += held_.substr(at + bytes.size() - start_, size - bytes.size());
    }
    return bytes;
  }

  /// Whether a number past the end was asked for.
  [[nodiscard]] bool is_short() const { return is_short_; }

 private:
  bool holds(uint64_t at) {
    if (at - start_ >= held_.size() && file_ != nullptr && at < INT64_MAX / 2) {
      start_ = at;
      held_ = {page_.data(), file_->read_at(at, page_)};
    }
    return at - start_ < held_.size();
  }

  const File* file_ = nullptr;
  std::array<char, 4096> page_{};
  std::string_view held_;
  uint64_t start_ = 0;
  bool is_short_ = false;
};

}  // namespace tokenmill
