#pragma once

// The interface of the plugin that holds FFmpeg. It is loaded only when a video file is met.

#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace tokenmill {

/// A file that the program reads for the plugin. What `read` throws passes through unchanged.
struct VideoFile {
  /// Only a hint for detecting the container.
  std::string name;
  uint64_t size = 0;
  /// Returns the number of bytes read, which is zero at the end.
  std::function<size_t(uint64_t offset, std::span<char> buffer)> read;
};

struct VideoFacts {
  uint64_t width = 0;
  uint64_t height = 0;
  /// If the container does not say, they are counted as far as is asked.
  uint64_t frames = 0;
  /// Those of `frames` that an edit list hides, as after a cut with `ffmpeg -ss 4 -c copy`.
  uint64_t hidden_frames = 0;
  /// Zero unless the container says both this and `frames`.
  double seconds = 0;
  /// Why it cannot be read, if so.
  std::string problem;
};

using ProbeVideo = void (*)(const VideoFile& file, uint64_t max_counted, VideoFacts& facts);

}  // namespace tokenmill
