#pragma once

#include <vector>

#include "core/masked_document.hpp"
#include "document/chat/renderer.hpp"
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

  /// Appends the files to `media`, images first. Throws BadRecord.
  MediaTokenCounts measure(const Conversation& conversation, const fs::path& folder,
                           std::vector<Media>& media) const;

 private:
  [[nodiscard]] Grid grid_of_image(const fs::path& path, std::optional<uint64_t> frames) const;
  [[nodiscard]] Grid grid_of_video(const fs::path& path) const;
  [[nodiscard]] Grid checked_grid(const fs::path& path, PictureSize size,
                                  std::optional<uint64_t> frames) const;

  const ChatOptions& options_;
};

}  // namespace tokenmill
