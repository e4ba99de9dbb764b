#pragma once

#include <cstdint>
#include <optional>

#include "storage/file.hpp"

namespace tokenmill {

struct PictureSize {
  uint64_t width = 0;
  uint64_t height = 0;

  bool operator==(const PictureSize&) const = default;
};

/// From the header of a JPEG, PNG, WebP, GIF or BMP, whatever its name. As in PIL, EXIF rotation
/// is not applied. Unset for anything else.
std::optional<PictureSize> image_size(const File& file);

}  // namespace tokenmill
