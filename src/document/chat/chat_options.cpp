#include "document/chat/chat_options.hpp"

#include <nlohmann/json.hpp>

#include "core/error.hpp"

namespace tokenmill {
namespace {

using Json = nlohmann::ordered_json;

// These call `visit(key, member)`, for writing and for reading alike.
template <class Options, class Visit>
void for_each_plain_option(Options& options, Visit visit) {
  visit("mask-history", options.mask_history);
  visit("train-on-prompt", options.train_on_prompt);
  visit("date", options.date);
  visit("seed", options.seed);
  visit("role", options.roles);
  if (!options.processor) return;
  visit("image-min-pixels", options.limits.image.min);
  visit("image-max-pixels", options.limits.image.max);
  visit("video-min-pixels", options.limits.video.min);
  visit("video-max-pixels", options.limits.video.max);
  visit("video-max-frames", options.limits.video_frames);
  visit("video-fps", options.limits.video_fps);
}

template <class Processor, class Visit>
void for_each_setting(Processor& processor, Visit visit) {
  visit("patch", processor.patch);
  visit("merge", processor.merge);
  visit("frames_in_patch", processor.frames_in_patch);
  visit("image_min_pixels", processor.image.min);
  visit("image_max_pixels", processor.image.max);
  visit("video_min_pixels", processor.video.min);
  visit("video_max_pixels", processor.video.max);
  visit("crop", processor.crop);
  visit("extra_tokens", processor.extra_tokens);
}

std::string field_flag(std::string_view part) { return std::string(part) + "-field"; }

}  // namespace

std::string chat_options_json(const ChatOptions& options) {
  Json json{{"template", Json::parse(options.definition)},
            {"kind", kChatKinds[options.is_preference.value_or(false) ? 1 : 0]},
            {"system", options.system ? Json(*options.system) : Json()}};
  for_each_plain_option(options, [&](const char* key, const auto& value) { json[key] = value; });
  for (const std::string_view part : kRecordParts) {
    const auto given = options.fields.find(part);
    json[field_flag(part)] = given != options.fields.end() ? Json(given->second) : Json();
  }
  if (options.processor) {
    for_each_setting(*options.processor,
                     [&](const char* key, const auto& value) { json["processor"][key] = value; });
    if (options.processor->is_models_own()) json["processor"]["name"] = options.processor->name;
  }
  return json.dump();
}

std::optional<std::string> template_in(const std::string& json) {
  const Json saved = Json::parse(json, nullptr, false);
  return saved.contains("template") ? std::optional(saved["template"].dump()) : std::nullopt;
}

std::optional<ChatOptions> chat_options_in(const std::string& json) {
  try {
    const Json saved = Json::parse(json);
    if (!saved.contains("template")) return {};
    ChatOptions options;
    options.definition = saved["template"].dump();
    options.is_preference = saved.at("kind") == kChatKinds[1];
    if (saved.at("system").is_string()) options.system = saved["system"];
    if (saved.contains("processor")) {
      for_each_setting(options.processor.emplace(), [&](const char* key, auto& value) {
        saved["processor"].at(key).get_to(value);
      });
      options.processor->name = saved["processor"].value("name", "");
    }
    for_each_plain_option(options,
                          [&](const char* key, auto& value) { saved.at(key).get_to(value); });
    for (const std::string_view part : kRecordParts) {
      const Json given = saved.value(field_flag(part), Json());
      if (given.is_string()) options.fields.emplace(part, given);
    }
    return options;
  } catch (const Json::exception&) {
    throw Error("the template saved in the dataset is damaged; convert it again");
  }
}

}  // namespace tokenmill
