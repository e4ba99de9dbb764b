#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "document/media/header_bytes.hpp"

namespace tokenmill {

struct PictureSize {
  uint64_t width = 0;
  uint64_t height = 0;

  bool operator==(const PictureSize&) const = default;
};

struct ImageHeader {
  PictureSize size;
  std::string_view extension;
};

/// Of a JPEG, PNG, WebP, GIF, BMP or TIFF, whatever its name. Unset for anything else. The size is
/// the one that Pillow opens it with, or with `applies_exif` the one after its exif_transpose.
std::optional<ImageHeader> read_image_header(HeaderBytes& bytes, bool applies_exif);

}  // namespace tokenmill
