#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace tokenmill {

/// The state of a reader inside a gzip file, as bytes that can go to another rank. Each layer of
/// the reader puts its own, and takes them back in the same order.
class Bookmark {
 public:
  Bookmark() = default;
  explicit Bookmark(std::string bytes) : bytes_(std::move(bytes)) {}

  template <class... Values>
  void put(const Values&... values) {
    static_assert((std::is_trivially_copyable_v<Values> && ...));
    (bytes_.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
  }

  void put_text(std::string_view text) {
    put(text.size());
    bytes_ += text;
  }

  template <class... Values>
  void take(Values&... values) {
    (std::memcpy(&values, take_bytes(sizeof(values)).data(), sizeof(values)), ...);
  }

  std::string_view take_text() {
    size_t size = 0;
    take(size);
    return take_bytes(size);
  }

  std::string release() && { return std::move(bytes_); }

 private:
  std::string_view take_bytes(size_t count) {
    return std::string_view(bytes_).substr(std::exchange(taken_, taken_ + count), count);
  }

  std::string bytes_;
  size_t taken_ = 0;
};

}  // namespace tokenmill
