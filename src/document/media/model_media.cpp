#include "document/media/model_media.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "document/media/processor_file.hpp"

namespace tokenmill {
namespace {

struct KnownProcessor {
  std::string_view class_name;
  std::string_view model_type;
  std::string_view family;
};

constexpr auto kKnownProcessors = std::to_array<KnownProcessor>({
    {"Qwen2VLProcessor", "qwen2_vl", "qwen2_vl"},
    {"Qwen2_5_VLProcessor", "qwen2_5_vl", "qwen2_vl"},
    {"Qwen3VLProcessor", "qwen3_vl", "qwen3_vl"},
    {"Qwen3VLProcessor", "qwen3_vl_moe", "qwen3_vl"},
    {"LlavaProcessor", "llava", "llava"},
    {"Gemma3Processor", "gemma3", "gemma3"},
});

// A folder that has only an image processor is told by that processor's class.
std::string_view family_of(const std::string& class_name, const std::string& model_type) {
  for (const KnownProcessor& known : kKnownProcessors) {
    if (class_name.empty() ? known.model_type == model_type : known.class_name == class_name) {
      return known.family;
    }
  }
  if (class_name.starts_with("Qwen2VLImageProcessor")) return "qwen2_vl";
  return class_name.starts_with("Gemma3ImageProcessor") ? "gemma3" : "";
}

// A setting with which the count of tokens would follow another rule.
std::string_view unimplemented_setting(std::string_view family, const ProcessorFile& image) {
  if (image.flag("do_pan_and_scan", false)) return "do_pan_and_scan";
  if (family.starts_with("qwen") && !image.flag("do_resize", true)) return "do_resize off";
  const bool has_fixed_size = image.is_cropping() || image.count("size/height", 0) > 0;
  return family == "llava" && !has_fixed_size ? "images of any shape" : "";
}

}  // namespace

std::optional<Template::MediaTokens> find_model_media(const fs::path& folder) {
  const ProcessorFile whole(folder / "processor_config.json");
  const ProcessorFile image = whole.part("image_processor", folder / "preprocessor_config.json");
  if (whole.settings.empty() && image.settings.empty()) return {};
  const ProcessorFile tokenizer(folder / "tokenizer_config.json", ProcessorFile::kNamesOnly);
  std::string name;
  for (const ProcessorFile* const file : {&whole, &image, &tokenizer}) {
    if (name.empty()) name = file->text("processor_class");
  }
  const std::string model_type =
      ProcessorFile(folder / "config.json", ProcessorFile::kNamesOnly).text("model_type");
  if (name.empty() && model_type.empty()) name = image.text("image_processor_type");

  const std::string_view family = family_of(name, model_type);
  if (name.empty()) name = model_type.empty() ? "with no name" : "of " + model_type;
  Template::MediaTokens tokens;
  tokens.processor = name;
  if (family.empty()) return tokens;
  if (const std::string_view setting = unimplemented_setting(family, image); !setting.empty()) {
    tokens.processor += fmt::format(" with {}", setting);
    return tokens;
  }

  tokens.processor = family;
  if (family == "gemma3") {
    tokens.image_placeholder = tokenizer.text("boi_token", "<start_of_image>");
    tokens.image = tokenizer.text("image_token", "<image_soft_token>");
    tokens.before = "\n\n" + tokens.image_placeholder;
    tokens.after = tokenizer.text("eoi_token", "<end_of_image>") + "\n\n";
    return tokens;
  }
  const std::string usual =
      family == "llava" ? whole.text("image_token", "<image>") : "<|image_pad|>";
  tokens.image_placeholder = tokens.image = tokenizer.text("image_token", usual);
  // Qwen3-VL writes a timestamp before each frame.
  if (family == "qwen2_vl") tokens.video = tokenizer.text("video_token", "<|video_pad|>");
  return tokens;
}

}  // namespace tokenmill
