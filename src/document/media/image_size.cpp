// Six libraries would have to be loaded for what is a few bytes of each format, and most of them
// want the whole file.

#include "document/media/image_size.hpp"

#include <cstdlib>
#include <string_view>
#include <utility>

#include "document/media/orientation.hpp"

namespace tokenmill {
namespace {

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

// Pillow rotates a TIFF as it opens it, so every trainer sees it rotated.
PictureSize tiff_size(HeaderBytes& bytes) {
  PictureSize size{tiff_tag(bytes, 256).value_or(0), tiff_tag(bytes, 257).value_or(0)};
  if (swaps_sides(tiff_tag(bytes, kOrientationTag))) std::swap(size.width, size.height);
  return size;
}

ImageHeader header_by_format(HeaderBytes& bytes) {
  using namespace std::string_view_literals;
  if (bytes.has(0, "\xFF\xD8\xFF")) return {jpeg_size(bytes), "jpg"};
  if (bytes.has(0, "\x89PNG\r\n\x1A\n") && bytes.has(12, "IHDR")) {
    return {{bytes.big(16, 4), bytes.big(20, 4)}, "png"};
  }
  if (bytes.has(0, "RIFF") && bytes.has(8, "WEBP")) return {webp_size(bytes), "webp"};
  if (bytes.has(0, "GIF87a") || bytes.has(0, "GIF89a")) {
    return {{bytes.little(6, 2), bytes.little(8, 2)}, "gif"};
  }
  for (const std::string_view mark : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (bytes.has(0, mark)) return {tiff_size(bytes), "tiff"};
  }
  return bytes.has(0, "BM") ? ImageHeader{bmp_size(bytes), "bmp"} : ImageHeader();
}

}  // namespace

std::optional<ImageHeader> read_image_header(HeaderBytes& bytes, bool applies_exif) {
  ImageHeader header = header_by_format(bytes);
  auto& [width, height] = header.size;
  if (bytes.is_short() || width == 0 || height == 0) return {};
  if (applies_exif && swaps_sides(orientation_of(bytes))) std::swap(width, height);
  return header;
}

}  // namespace tokenmill
