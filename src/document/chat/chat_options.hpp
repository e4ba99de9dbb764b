#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/file.hpp"
#include "tokenizer/options.hpp"

namespace tokenmill {

/// The parts of a record. Each has a flag, --PART-field, for a name that is not a usual one.
inline constexpr std::array<std::string_view, 13> kRecordParts{
    "messages", "role",    "content", "prompt", "input",  "response", "chosen",
    "rejected", "history", "system",  "tools",  "images", "videos"};

inline constexpr std::array<std::string_view, 5> kRoleNames{"system", "user", "assistant", "call",
                                                            "result"};

inline constexpr std::array<std::string_view, 2> kChatKinds{"chat", "preference"};

/// The area of a picture, in pixels.
struct PixelRange {
  uint64_t min = 0;
  uint64_t max = 0;
};

/// How a trainer shrinks media before the model's processor sees it. These are LLaMA-Factory's.
struct MediaLimits {
  PixelRange image{1024, 589824};
  PixelRange video{256, 65536};
  uint64_t video_frames = 128;
  double video_fps = 2;
};

/// What the model's processor does with a picture.
struct MediaProcessor {
  uint64_t patch = 14;
  /// Each side is made a multiple of `patch * merge`, with an area in the range. If `merge` is
  /// zero, every image is cropped to `crop` instead.
  uint64_t merge = 0;
  uint64_t frames_in_patch = 1;
  PixelRange image;
  PixelRange video;
  std::array<uint64_t, 2> crop{};
  /// Beyond one for each patch, such as a class token.
  uint64_t extra_tokens = 0;
  /// Set with a Jinja template. Nothing then shrinks a picture before the processor sees it, and
  /// its EXIF orientation applies.
  std::string name = {};

  [[nodiscard]] bool is_models_own() const { return !name.empty(); }
};

/// Everything that decides which documents conversations give.
struct ChatOptions {
  /// As `load_template` gives it.
  std::string definition;
  /// Unset until the first record has told.
  std::optional<bool> is_preference;
  bool mask_history = false;
  bool train_on_prompt = false;
  /// A "label" or "kto_tag" that is false or 0 does not mark a bad answer.
  bool ignores_labels = false;
  /// For records with none, in place of the template's.
  std::optional<std::string> system;
  /// What a template tells the model that today is. The real date would make no two runs alike.
  std::string date = "26 Jul 2024";
  uint64_t seed = 0;
  std::map<std::string, std::string, std::less<>> fields;  // By one of kRecordParts.
  std::map<std::string, std::string, std::less<>> roles;   // To one of kRoleNames.
  /// For a Jinja template: the JSON of each variable, and what the mask is found by.
  std::map<std::string, std::string> variables;
  std::optional<std::string> answer_start;
  std::vector<std::string> answer_ends;
  bool closes_answers = false;
  bool copies_media = false;
  bool keeps_literal_tags = false;
  MediaLimits limits;
  /// Those of `limits` that the user gave, and zero for the others.
  PixelRange given_image_pixels;
  PixelRange given_video_pixels;
  /// Set for a template that takes media.
  std::optional<MediaProcessor> processor;

  [[nodiscard]] bool is_jinja() const;

  /// Reads the processor in a model's folder. The given limits replace those of a model's own.
  void set_processor(const fs::path& folder);
};

/// The checked definition of a built-in template or a file, with all that it extends. That of a
/// Jinja template is completed from the model's folder later. Throws UsageError.
std::string load_template(const std::string& name_or_file);
std::vector<std::string_view> built_in_templates();

/// Tells the tokenizer of the template's tokens.
void add_template_tokens(const std::string& definition, TokenizerOptions& options);

/// From the files in a model's folder, or as the released models have it.
std::optional<MediaProcessor> read_processor(const std::string& definition, const fs::path& folder);

/// The top fields of a record that may matter.
std::vector<std::string> record_keys(const ChatOptions& options);

/// Whether a document may refer to an image inside its input.
bool refers_to_inputs(const ChatOptions& options);

/// A JSON object whose keys are flags, and back from one that holds them. Unset with no template.
std::string chat_options_json(const ChatOptions& options);
std::optional<ChatOptions> chat_options_in(const std::string& json);
/// The definition alone, which is all that the options of a merge are sure to have.
std::optional<std::string> template_in(const std::string& json);

}  // namespace tokenmill
