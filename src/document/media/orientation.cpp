#include "document/media/orientation.hpp"

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>

#include "core/numbers.hpp"
#include "input/bytes/zlib_stream.hpp"

namespace tokenmill {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kExifMark = "Exif\0\0"sv;
// The orientation comes early, before any thumbnail.
constexpr uint64_t kMaxMetadata = 256 * kKiB;
constexpr uint64_t kMaxChunks = 1U << 20U;

struct Metadata {
  std::string exif;
  std::string xmp;
};

Metadata jpeg_metadata(HeaderBytes& bytes) {
  constexpr std::string_view kXmpMark = "http://ns.adobe.com/xap/1.0/\0"sv;
  Metadata found;
  uint64_t at = 2;
  for (uint64_t step = 0; step < kMaxChunks && !bytes.is_short(); ++step) {
    const uint64_t marker = bytes.byte(at) == 0xFF ? bytes.byte(at + 1) : 0;
    if (marker == 0xDA || marker == 0xD9) break;  // The pixels, or the end.
    const bool has_length = marker >= 0xC0 && marker != 0xFF && (marker < 0xD0 || marker > 0xD8);
    const uint64_t length = has_length ? bytes.big(at + 2, 2) : 0;
    if (marker == 0xE1 && bytes.has(at + 4, kExifMark) && found.exif.size() < kMaxMetadata) {
      found.exif += bytes.text(at + 10, saturating_sub(length, 8));
    } else if (marker == 0xE1 && bytes.has(at + 4, kXmpMark)) {
      found.xmp = bytes.text(at + 4, saturating_sub(length, 2));
    }
    at += has_length ? 2 + length : 1;
  }
  return found;
}

// What follows the keyword in a chunk of type tEXt, zTXt or iTXt.
std::string png_text(std::string_view type, std::string_view data) {
  const auto after_nul = [](std::string_view text) { return text.substr(text.find('\0') + 1); };
  data = after_nul(data);
  if (type == "tEXt" || data.size() < 2) return std::string(data);
  if (type == "zTXt") return inflate_start(std::string(data.substr(1)), kMaxMetadata);
  const std::string text(after_nul(after_nul(data.substr(2))));  // A language, and a translation.
  return data.front() == 0 ? text : inflate_start(text, kMaxMetadata);
}

// ImageMagick writes three lines, and then hex digits.
std::string raw_profile(std::string_view text) {
  for (int line = 0; line < 3; ++line) text.remove_prefix(text.find('\n') + 1);
  std::string digits(text);
  std::erase(digits, '\n');
  std::string bytes;
  for (size_t at = 0; at + 2 <= digits.size(); at += 2) {
    uint8_t value = 0;
    std::from_chars(&digits[at], &digits[at + 2], value, 16);
    bytes += static_cast<char>(value);
  }
  return bytes;
}

// These chunks may also follow the pixels.
Metadata png_metadata(HeaderBytes& bytes) {
  Metadata found;
  std::string profile;
  uint64_t at = 8;
  for (uint64_t step = 0; step < kMaxChunks && !bytes.is_short(); ++step) {
    const uint64_t length = bytes.big(at, 4);
    const std::string type = bytes.text(at + 4, 4);
    const auto data = [&] { return bytes.text(at + 8, std::min(length, kMaxMetadata)); };
    const auto has_keyword = [&](std::string_view keyword) {
      return (type == "tEXt" || type == "zTXt" || type == "iTXt") && bytes.has(at + 8, keyword);
    };
    if (type == "IEND") break;
    if (type == "eXIf") found.exif = data();
    if (has_keyword("Raw profile type exif\0"sv)) profile = png_text(type, data());
    if (has_keyword("XML:com.adobe.xmp\0"sv)) found.xmp = png_text(type, data());
    at += 12 + length;
  }
  if (found.exif.empty()) found.exif = raw_profile(profile);
  return found;
}

// A chunk counts only if the header's flags announce it.
Metadata webp_metadata(HeaderBytes& bytes) {
  Metadata found;
  const uint64_t flags = bytes.has(12, "VP8X") ? bytes.byte(20) : 0;
  const bool has_exif = (flags & 8U) != 0;
  const bool has_xmp = (flags & 4U) != 0;
  uint64_t at = 12;
  for (uint64_t step = 0; (has_exif || has_xmp) && step < kMaxChunks && !bytes.is_short(); ++step) {
    const uint64_t length = bytes.little(at + 4, 4);
    const auto data = [&] { return bytes.text(at + 8, std::min(length, kMaxMetadata)); };
    if (has_exif && found.exif.empty() && bytes.has(at, "EXIF")) found.exif = data();
    if (has_xmp && found.xmp.empty() && bytes.has(at, "XMP ")) found.xmp = data();
    at += 8 + round_up(length, 2);
  }
  return found;
}

std::optional<uint64_t> orientation_in_xmp(std::string_view xmp) {
  constexpr std::string_view kName = "tiff:Orientation";
  for (size_t at = 0; (at = xmp.find(kName)) != std::string_view::npos;) {
    xmp.remove_prefix(at + kName.size());
    const size_t digit = xmp.starts_with("=\"") ? 2 : (xmp.starts_with('>') ? 1 : xmp.size());
    if (digit < xmp.size() && xmp[digit] >= '0' && xmp[digit] <= '9') return xmp[digit] - '0';
  }
  return {};
}

}  // namespace

// In BigTIFF, offsets and counts take eight bytes.
std::optional<uint64_t> tiff_tag(HeaderBytes& tiff, uint64_t tag) {
  const bool is_little = tiff.has(0, "II");
  if (!is_little && !tiff.has(0, "MM")) return {};
  const auto number = [&](uint64_t at, size_t size) {
    return is_little ? tiff.little(at, size) : tiff.big(at, size);
  };
  const size_t word = number(2, 2) == 43 ? 8 : 4;
  const size_t count_size = word == 8 ? 8 : 2;
  const uint64_t directory = number(word, word);
  const uint64_t entries = std::min<uint64_t>(number(directory, count_size), UINT16_MAX);
  for (uint64_t entry = 0; entry < entries && !tiff.is_short(); ++entry) {
    const uint64_t at = directory + count_size + entry * (4 + 2 * word);
    if (number(at, 2) != tag) continue;
    const uint64_t type = number(at + 2, 2);
    if (type == 3 || type == 8) return number(at + 4 + word, 2);
    if (type == 4 || type == 9) return number(at + 4 + word, 4);
    if (type == 16 && word == 8) return number(at + 4 + word, 8);
  }
  return {};
}

std::optional<uint64_t> orientation_of(HeaderBytes& image) {
  Metadata found;
  if (image.has(0, "\xFF\xD8")) found = jpeg_metadata(image);
  if (image.has(0, "\x89PNG")) found = png_metadata(image);
  if (image.has(0, "RIFF")) found = webp_metadata(image);
  std::string_view exif = found.exif;
  while (exif.starts_with(kExifMark)) exif.remove_prefix(kExifMark.size());
  HeaderBytes tiff(exif);
  const std::optional<uint64_t> orientation = tiff_tag(tiff, kOrientationTag);
  return orientation ? orientation : orientation_in_xmp(found.xmp);
}

}  // namespace tokenmill
