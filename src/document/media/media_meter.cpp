#include "document/media/media_meter.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/media_reference.hpp"
#include "core/numbers.hpp"
#include "core/plugin.hpp"
#include "document/chat/bad_record.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

// The pages of FFmpeg's libraries that are touched, and a long film's index.
constexpr uint64_t kVideoMemory = 80 * kMiB;

constinit std::atomic<bool> has_loaded_ffmpeg = false;  // As the process, which never unloads it.

ProbeVideo load_video_module(const fs::path& path) {
  static void* const probe = function_in_plugin(TOKENMILL_VIDEO_PLUGIN, "tokenmill_probe_video",
                                                path.string() + " is a video");
  has_loaded_ffmpeg = true;
  return reinterpret_cast<ProbeVideo>(probe);
}

// LLaMA-Factory spreads its frame numbers over all the frames that the header counts, as
// numpy.linspace does, and gets only those that the decoder reaches.
uint64_t frames_decoded(uint64_t wanted, const VideoFacts& facts) {
  if (facts.hidden_frames == 0 || wanted == 1) return wanted;
  const double step = static_cast<double>(facts.frames - 1) / static_cast<double>(wanted - 1);
  const auto shown = static_cast<double>(facts.frames - facts.hidden_frames);
  uint64_t count = 1;
  while (count < wanted - 1 && static_cast<double>(count) * step < shown) ++count;
  return count;
}

// A path that names no file makes a bad record. Any other IoError says nothing about the record.
File open_media(const fs::path& path) {
  const auto bad_record = [](std::string_view message) {
    return BadRecord(Drop("bad_media"), "{}; check the file and --media-dir",
                     message.substr(0, message.rfind("; ")));
  };
  try {
    return File::open(path);
  } catch (const IoError& error) {
    if (path_exists(path)) throw;
    throw bad_record(error.what());
  } catch (const Error& error) {
    throw bad_record(error.what());
  }
}

}  // namespace

uint64_t MediaMeter::memory_for(const Conversation& conversation) {
  const auto& videos = conversation.videos;
  const auto is_frames = [](const Video& video) { return video.is_frames; };
  return has_loaded_ffmpeg || !std::all_of(videos.begin(), videos.end(), is_frames) ? kVideoMemory
                                                                                    : 0;
}

Grid MediaMeter::checked_grid(const fs::path& path, PictureSize size,
                              std::optional<uint64_t> frames) const {
  const MediaLimits& limits = options_.limits;
  const auto grid =
      grid_of(size, frames, frames ? limits.video : limits.image, *options_.processor);
  if (grid) return *grid;
  throw BadRecord(Drop("bad_media"), "{} is {} by {}, too narrow to be resized; replace it",
                  path.string(), size.width, size.height);
}

ImageHeader MediaMeter::checked_header(const fs::path& path, HeaderBytes& bytes) const {
  const auto header = read_image_header(bytes, options_.processor->is_models_own());
  if (header) return *header;
  throw BadRecord(
      Drop("bad_media"),
      "{} is cut short, or no JPEG, PNG, WebP, GIF, BMP or TIFF; fetch or convert it again",
      path.string());
}

Grid MediaMeter::grid_of_image(const fs::path& path, std::optional<uint64_t> frames) const {
  const File file = open_media(path);
  HeaderBytes bytes(file);
  return checked_grid(path, checked_header(path, bytes).size, frames);
}

Media MediaMeter::measure_embedded(const Image& image, EmbeddedImages& embedded) const {
  const fs::path name = "an image inside it";
  std::string content = EmbeddedImages::content_of(image);
  HeaderBytes bytes(content);
  const ImageHeader header = checked_header(name, bytes);
  const Grid grid = checked_grid(name, header.size, {});
  if (!options_.copies_media)
    return {embedded.reference_to(image, content), Media::Kind::image, grid};
  std::string reference = reference_to_copy(content, header.extension);
  return {std::move(reference), Media::Kind::image, grid, std::move(content)};
}

Grid MediaMeter::grid_of_video(const fs::path& path) const {
  const File file = open_media(path);
  const auto read = [&](uint64_t offset, std::span<char> buffer) {
    return file.read_at(offset, buffer);
  };
  const MediaLimits& limits = options_.limits;
  VideoFacts facts;
  load_video_module(path)({path.string(), file.stamp().size, read}, limits.video_frames, facts);
  if (!facts.problem.empty()) {
    throw BadRecord(Drop("bad_media"),
                    "{} cannot be read as a video ({}); fetch or convert it again", path.string(),
                    facts.problem);
  }
  auto frames = static_cast<double>(std::min(facts.frames, limits.video_frames));
  if (facts.seconds > 0) {
    frames = std::clamp(std::floor(facts.seconds * limits.video_fps), 1.0, frames);
  }
  return checked_grid(path, {facts.width, facts.height},
                      frames_decoded(static_cast<uint64_t>(frames), facts));
}

MediaTokenCounts MediaMeter::measure(const Conversation& conversation, const fs::path& folder,
                                     std::vector<Media>& media,
                                     std::span<const SourceSpan> spans) const {
  using Kind = Media::Kind;
  MediaTokenCounts counts;
  EmbeddedImages embedded(spans);
  for (const Image& image : conversation.images) {
    media.push_back(image.data.empty()
                        ? Media{image.path, Kind::image, grid_of_image(folder / image.path, {})}
                        : measure_embedded(image, embedded));
    counts.images.push_back(tokens_of(media.back().grid, *options_.processor));
  }
  for (const auto& [paths, is_frames] : conversation.videos) {
    const fs::path first = folder / paths.front();
    const Grid grid = is_frames ? grid_of_image(first, paths.size()) : grid_of_video(first);
    media.push_back({paths.front(), is_frames ? Kind::first_frame : Kind::video, grid});
    counts.videos.push_back(tokens_of(grid, *options_.processor));
    for (const std::string& path : std::span(paths).subspan(1)) {
      if (grid_of_image(folder / path, paths.size()) != grid) {
        throw BadRecord(Drop("bad_media"), "the frames {} and {} differ in size; resize them",
                        first.string(), path);
      }
      media.push_back({path, Kind::later_frame});
    }
  }
  return counts;
}

}  // namespace tokenmill
