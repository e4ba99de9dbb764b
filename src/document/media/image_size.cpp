// Five libraries would have to be loaded for what is a few bytes of each format, and most of them
// want the whole file.

#include "document/media/image_size.hpp"

#include <array>
#include <cstdlib>
#include <string_view>

namespace tokenmill {
namespace {

/// A file's bytes, read a page at a time. Past its end they are zeros.
class HeaderBytes {
 public:
  explicit HeaderBytes(const File& file) : file_(file) { load(0); }

  uint64_t byte(uint64_t at) {
    if (at < start_ || at >= start_ + page_.size()) load(at);
    is_short_ = is_short_ || at >= start_ + filled_;
    return is_short_ ? 0 : static_cast<unsigned char>(page_[at - start_]);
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

  /// Within the first page.
  [[nodiscard]] bool has(uint64_t at, std::string_view text) const {
    return at + text.size() <= filled_ && std::string_view(&page_[at], text.size()) == text;
  }

  /// Whether a byte past the end was asked for.
  [[nodiscard]] bool is_short() const { return is_short_; }

 private:
  void load(uint64_t at) {
    start_ = at;
    filled_ = file_.read_at(at, page_);
  }

  const File& file_;
  std::array<char, 4096> page_{};
  uint64_t start_ = 0;
  size_t filled_ = 0;
  bool is_short_ = false;
};

// Whole segments are stepped over, since one of them may hold a thumbnail with a size of its own.
PictureSize jpeg_size(HeaderBytes& bytes) {
  constexpr uint64_t kMaxSteps = 65536;
  uint64_t at = 2;
  for (uint64_t step = 0; step < kMaxSteps && !bytes.is_short(); ++step) {
    const uint64_t marker = bytes.byte(at) == 0xFF ? bytes.byte(at + 1) : 0;
    const bool is_frame =
        marker >= 0xC0 && marker <= 0xCF && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
    if (is_frame) return {bytes.big(at + 7, 2), bytes.big(at + 5, 2)};
    if (marker == 0xDA || marker == 0xD9) break;  // The pixels, or the end.
    const bool has_length = marker >= 0xC0 && marker != 0xFF && (marker < 0xD0 || marker > 0xD8);
    at += has_length ? 2 + bytes.big(at + 2, 2) : 1;
  }
  return {};
}

PictureSize webp_size(HeaderBytes& bytes) {
  constexpr uint64_t kFourteenBits = 0x3FFF;
  if (bytes.has(12, "VP8X")) return {bytes.little(24, 3) + 1, bytes.little(27, 3) + 1};
  if (bytes.has(12, "VP8L")) {
    const uint64_t both = bytes.little(21, 4);
    return {(both & kFourteenBits) + 1, (both >> 14U & kFourteenBits) + 1};
  }
  if (!bytes.has(12, "VP8 ")) return {};
  return {bytes.little(26, 2) & kFourteenBits, bytes.little(28, 2) & kFourteenBits};
}

// The height is negative if the rows are stored from the top.
PictureSize bmp_size(HeaderBytes& bytes) {
  const uint64_t header = bytes.little(14, 4);
  if (header == 12) return {bytes.little(18, 2), bytes.little(20, 2)};
  if (header < 40 || header > 124) return {};
  const int64_t height = static_cast<int32_t>(bytes.little(22, 4));
  return {bytes.little(18, 4), static_cast<uint64_t>(std::abs(height))};
}

PictureSize size_by_format(HeaderBytes& bytes) {
  if (bytes.has(0, "\xFF\xD8\xFF")) return jpeg_size(bytes);
  if (bytes.has(0, "\x89PNG\r\n\x1A\n") && bytes.has(12, "IHDR")) {
    return {bytes.big(16, 4), bytes.big(20, 4)};
  }
  if (bytes.has(0, "RIFF") && bytes.has(8, "WEBP")) return webp_size(bytes);
  if (bytes.has(0, "GIF87a") || bytes.has(0, "GIF89a")) {
    return {bytes.little(6, 2), bytes.little(8, 2)};
  }
  return bytes.has(0, "BM") ? bmp_size(bytes) : PictureSize();
}

}  // namespace

std::optional<PictureSize> image_size(const File& file) {
  HeaderBytes bytes(file);
  const PictureSize size = size_by_format(bytes);
  if (bytes.is_short() || size.width == 0 || size.height == 0) return {};
  return size;
}

}  // namespace tokenmill
