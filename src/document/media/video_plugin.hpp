#pragma once

// What the module that holds FFmpeg offers. It is loaded only when a video file is met.

#include <cstdint>
#include <string>

namespace tokenmill {

struct VideoFacts {
  uint64_t width = 0;
  uint64_t height = 0;
  /// If the container does not say, they are counted as far as is asked.
  uint64_t frames = 0;
  /// Zero unless the container says both this and `frames`.
  double seconds = 0;
  /// Why it cannot be read, if so.
  std::string problem;
};

using ProbeVideo = void (*)(const char* path, uint64_t most_counted, VideoFacts& facts);

}  // namespace tokenmill
