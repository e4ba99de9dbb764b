#include "core/numbers.hpp"
#include "document/chat/chat_options.hpp"
#include "document/chat/template.hpp"
#include "document/media/processor_file.hpp"

namespace tokenmill {
namespace {

void read_llava(const ProcessorFile& whole, const ProcessorFile& image, MediaProcessor& processor) {
  processor.patch = whole.count("patch_size", processor.patch);
  const std::string size = processor.is_models_own() && !image.is_cropping() ? "size" : "crop_size";
  const bool is_square = image.settings.value(size, nlohmann::json()).is_number();
  processor.crop = {image.count(is_square ? size : size + "/height", 336),
                    image.count(is_square ? size : size + "/width", 336)};
  // The default strategy drops the class token.
  const uint64_t dropped = whole.text("vision_feature_select_strategy") == "default" ? 1 : 0;
  processor.extra_tokens =
      saturating_sub(whole.count("num_additional_image_tokens", 0, 0), dropped);
}

void read_qwen(const ProcessorFile& image, ProcessorFile video, MediaProcessor& processor) {
  if (video.settings.empty()) video = image;
  constexpr PixelRange kReleased{3136, 12845056};
  processor.patch = image.count("patch_size", processor.patch);
  processor.merge = image.count("merge_size", 2);
  processor.frames_in_patch = video.count("temporal_patch_size", 2);
  processor.image = image.pixels(image.settings.empty() ? kReleased : PixelRange{3136, 1003520});
  processor.video = video.pixels(video.settings.empty() ? kReleased : PixelRange{100352, 602112});
}

}  // namespace

std::optional<MediaProcessor> read_processor(const std::string& definition,
                                             const fs::path& folder) {
  const Template form(definition);
  if (!form.media) return {};
  const std::string& family = form.media->processor;
  MediaProcessor processor;
  if (form.is_jinja) processor.name = family;
  if (form.is_jinja && form.media->image.empty()) return processor;

  const ProcessorFile whole(folder / "processor_config.json");
  const ProcessorFile image = whole.part("image_processor", folder / "preprocessor_config.json");
  if (family == "llava") {
    read_llava(whole, image, processor);
  } else if (family == "gemma3") {
    processor.patch = 1;
    processor.crop = {1, whole.count("image_seq_length", 256)};
  } else {
    read_qwen(image, whole.part("video_processor", folder / "video_preprocessor_config.json"),
              processor);
  }
  return processor;
}

bool refers_to_inputs(const ChatOptions& options) {
  return !options.copies_media && Template(options.definition).media;
}

void ChatOptions::set_processor(const fs::path& folder) {
  processor = read_processor(definition, folder);
  if (!processor || !processor->is_models_own() || processor->merge == 0) return;
  const auto replace = [](PixelRange& own, PixelRange given) {
    own = {given.min > 0 ? given.min : own.min, given.max > 0 ? given.max : own.max};
  };
  replace(processor->image, given_image_pixels);
  replace(processor->video, given_video_pixels);
}

}  // namespace tokenmill
