#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "document/chat/chat_options.hpp"
#include "document/chat/template.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

using Config = nlohmann::json;

/// One of the files that transformers saves for a processor, or a part of one.
struct ProcessorFile {
  fs::path path;
  Config settings = Config::object();

  [[noreturn]] void refuse(std::string_view cause) const {
    throw Error("{} is damaged ({}); fetch it again", path.string(), cause);
  }

  explicit ProcessorFile(fs::path file) : path(std::move(file)) {
    const std::optional<FileStatus> status = stat_file(path);
    if (!status || status->kind != FileStatus::Kind::file) return;
    const uint64_t size = status->stamp.size;
    if (size <= 256 * kKiB) settings = Config::parse(read_file(path), nullptr, false);
    if (size > 256 * kKiB || !settings.is_object()) refuse("it is no small JSON object");
  }

  /// `key` may be a path such as "size/height".
  [[nodiscard]] uint64_t count(const std::string& key, uint64_t fallback,
                               uint64_t minimum = 1) const {
    const Config::json_pointer place("/" + key);
    if (!settings.contains(place) || settings[place].is_null()) return fallback;
    const Config& value = settings[place];
    if (!value.is_number_unsigned() || value < minimum || value > UINT32_MAX) {
      refuse(fmt::format("{} is {}", key, value.dump().substr(0, 40)));
    }
    return value;
  }

  [[nodiscard]] PixelRange pixels(PixelRange usual) const {
    return {count("min_pixels", count("size/shortest_edge", count("size/min_pixels", usual.min))),
            count("max_pixels", count("size/longest_edge", count("size/max_pixels", usual.max)))};
  }
};

// Since version 5, transformers nests the parts in processor_config.json, and prefers those.
ProcessorFile part_of(const ProcessorFile& whole, const char* part, const fs::path& own_file) {
  if (!whole.settings.contains(part) || !whole.settings[part].is_object()) {
    return ProcessorFile(own_file);
  }
  ProcessorFile nested = whole;
  nested.settings = whole.settings[part];
  return nested;
}

}  // namespace

std::optional<MediaProcessor> read_processor(const std::string& definition,
                                             const fs::path& folder) {
  const std::optional<Template::MediaTokens> media = Template(definition).media;
  if (!media) return {};
  const ProcessorFile whole(folder / "processor_config.json");
  const ProcessorFile image =
      part_of(whole, "image_processor", folder / "preprocessor_config.json");

  MediaProcessor processor;
  if (media->processor == "llava") {
    processor.patch = whole.count("patch_size", processor.patch);
    const bool is_square = image.settings.value("crop_size", Config()).is_number();
    processor.crop = {image.count(is_square ? "crop_size" : "crop_size/height", 336),
                      image.count(is_square ? "crop_size" : "crop_size/width", 336)};
    // The default strategy drops the class token.
    const uint64_t dropped =
        whole.settings.value("vision_feature_select_strategy", Config()) == "default" ? 1 : 0;
    processor.extra_tokens =
        saturating_sub(whole.count("num_additional_image_tokens", 0, 0), dropped);
    return processor;
  }

  ProcessorFile video =
      part_of(whole, "video_processor", folder / "video_preprocessor_config.json");
  if (video.settings.empty()) video = image;
  constexpr PixelRange kReleased{3136, 12845056};
  processor.patch = image.count("patch_size", processor.patch);
  processor.merge = image.count("merge_size", 2);
  processor.frames_in_patch = video.count("temporal_patch_size", 2);
  processor.image = image.pixels(image.settings.empty() ? kReleased : PixelRange{3136, 1003520});
  processor.video = video.pixels(video.settings.empty() ? kReleased : PixelRange{100352, 602112});
  return processor;
}

}  // namespace tokenmill
