#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/hash.hpp"

namespace tokenmill {

/// A file that a document refers to.
struct Media {
  /// A video may be a list of images, each of which is a file.
  enum class Kind : uint8_t { image, video, first_frame, later_frame };

  std::string path;
  Kind kind = Kind::image;
  /// Time, height and width in patches. Zeros for a later frame.
  std::array<uint32_t, 3> grid{};
  /// Of an image that is to be copied into the dataset: its file.
  std::string content = {};
};

/// A document with a loss mask.
struct MaskedDocument {
  std::string_view ids;   // As they are stored.
  std::string_view mask;  // A byte for each id: 1 if it is trained on.
  std::span<const Media> media;

  /// Its hash for the digest.
  [[nodiscard]] uint64_t hash(Hasher& hasher) const {
    hasher.reset();
    hasher.add(ids);
    hasher.add(mask);
    for (const Media& file : media) hasher.add({file.path.c_str(), file.path.size() + 1});
    return hasher.value();
  }
};

}  // namespace tokenmill
