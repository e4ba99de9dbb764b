#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <exception>
#include <string_view>

namespace tokenmill {

struct NotProtobuf : std::exception {};

/// A minimal protobuf reader. libprotobuf clashes with the copy inside some builds of
/// libsentencepiece, and conda-forge has no protozero.
class WireReader {
 public:
  /// A field's number and wire type, as `key` gives them.
  static constexpr uint64_t varint(uint64_t field) { return field << 3U; }
  static constexpr uint64_t bytes(uint64_t field) { return field << 3U | 2U; }
  static constexpr uint64_t fixed32(uint64_t field) { return field << 3U | 5U; }

  explicit WireReader(std::string_view message) : rest_(message) {}

  /// Reads the next field whole. False at the end. Throws NotProtobuf.
  bool next() {
    if (rest_.empty()) return false;
    key_ = take_varint();
    const uint64_t type = key_ & 7U;
    if (key_ < varint(1) || (type > 2 && type != 5)) throw NotProtobuf();
    if (type == 0) {
      number_ = take_varint();
    } else {
      bytes_ = take(type == 2 ? take_varint() : (type == 1 ? 8 : 4));
    }
    return true;
  }

  [[nodiscard]] uint64_t key() const { return key_; }
  [[nodiscard]] uint64_t number() const { return number_; }
  [[nodiscard]] std::string_view view() const { return bytes_; }
  [[nodiscard]] float real() const {
    float value = 0;
    std::memcpy(&value, bytes_.data(), std::min(sizeof(value), bytes_.size()));
    return value;
  }

 private:
  std::string_view take(uint64_t count) {
    if (count > rest_.size()) throw NotProtobuf();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  uint64_t take_varint() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(take(1).front());
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    throw NotProtobuf();
  }

  std::string_view rest_;
  uint64_t key_ = 0;
  uint64_t number_ = 0;
  std::string_view bytes_;
};

}  // namespace tokenmill
