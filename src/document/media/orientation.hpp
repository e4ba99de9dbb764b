#pragma once

#include <cstdint>
#include <optional>

#include "document/media/header_bytes.hpp"

namespace tokenmill {

inline constexpr uint64_t kOrientationTag = 274;

/// The number that a tag of the first directory holds, in a TIFF file or in EXIF data.
std::optional<uint64_t> tiff_tag(HeaderBytes& tiff, uint64_t tag);

/// Whether an EXIF orientation swaps width and height.
inline bool swaps_sides(std::optional<uint64_t> orientation) {
  return orientation >= 5U && orientation <= 8U;
}

/// The orientation of a JPEG, PNG or WebP, as Pillow finds it: in the EXIF data, or else in XMP.
std::optional<uint64_t> orientation_of(HeaderBytes& image);

}  // namespace tokenmill
