#pragma once

#include <span>
#include <vector>

#include "core/masked_document.hpp"
#include "document/chat/renderer.hpp"
#include "document/media/embedded_images.hpp"
#include "document/media/grid.hpp"
#include "document/media/video_plugin.hpp"

namespace tokenmill {

/// Counts the tokens of a conversation's images and videos, from their headers alone.
class MediaMeter {
 public:
  /// The options must have a processor.
  explicit MediaMeter(const ChatOptions& options) : options_(options) {}

  /// What FFmpeg takes, if it is loaded or this conversation will load it.
  static uint64_t memory_for(const Conversation& conversation);

  /// Appends the files to `media`, images first. `spans` are the record's. Throws BadRecord and
  /// CopyNeeded.
  MediaTokenCounts measure(const Conversation& conversation, const fs::path& folder,
                           std::vector<Media>& media, std::span<const SourceSpan> spans = {}) const;

 private:
  [[nodiscard]] Media measure_embedded(const Image& image, EmbeddedImages& embedded) const;
  [[nodiscard]] ImageHeader checked_header(const fs::path& path, HeaderBytes& bytes) const;
  [[nodiscard]] Grid grid_of_image(const fs::path& path, std::optional<uint64_t> frames) const;
  [[nodiscard]] Grid grid_of_video(const fs::path& path) const;
  [[nodiscard]] Grid checked_grid(const fs::path& path, PictureSize size,
                                  std::optional<uint64_t> frames) const;

  const ChatOptions& options_;
};

}  // namespace tokenmill
