#include "cli/chat_flags.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "core/utf8.hpp"

namespace tokenmill {
namespace {

std::optional<std::string> utf8_text(const Settings& settings, const std::string& flag) {
  auto text = settings.text(flag, flag == "system");
  if (text && !is_valid_utf8(*text)) settings.refuse(flag, "UTF-8");
  return text;
}

void read_names(const Settings& settings, ChatOptions& chat) {
  for (const std::string_view part : kRecordParts) {
    if (const auto path = utf8_text(settings, std::string(part) + "-field")) {
      chat.fields.emplace(part, *path);
    }
  }
  for (const std::string& given : settings.texts("role")) {
    const size_t equals = given.rfind('=');
    const std::string role = given.substr(equals + 1);
    if (equals == std::string::npos || !is_valid_utf8(given) ||
        std::find(kRoleNames.begin(), kRoleNames.end(), role) == kRoleNames.end()) {
      throw UsageError("--role takes NAME=ROLE, where ROLE is one of {}, not \"{}\"",
                       fmt::join(kRoleNames, ", "), given);
    }
    chat.roles[given.substr(0, equals)] = role;
  }
}

MediaLimits media_limits(const Settings& settings) {
  MediaLimits limits;
  const auto read = [&](std::string_view flag, uint64_t& value) {
    value = settings.count(flag, 1, UINT32_MAX).value_or(value);
  };
  read("image-min-pixels", limits.image.min);
  read("image-max-pixels", limits.image.max);
  read("video-min-pixels", limits.video.min);
  read("video-max-pixels", limits.video.max);
  read("video-max-frames", limits.video_frames);
  if (const auto fps = settings.text("video-fps")) {
    char* end = nullptr;
    limits.video_fps = std::strtod(fps->c_str(), &end);
    const bool is_sane = limits.video_fps > 0 && limits.video_fps <= 1000;
    if (*end != '\0' || !is_sane) settings.refuse("video-fps", "a number above 0, up to 1,000");
  }
  return limits;
}

void refuse_clashes(const Settings& settings, const ConvertOptions& options) {
  for (const char* flag : {"field", "text-pattern", "document", "separator"}) {
    if (!settings.is_given(flag)) continue;
    throw UsageError(
        "--{} is for plain documents; with --template, name fields with "
        "--prompt-field and its like",
        flag);
  }
  if (options.limit.overlong == Overlong::split) {
    throw UsageError("a conversation cannot be split; give --overlong truncate or drop");
  }
  if (options.chat->mask_history && options.chat->train_on_prompt) {
    throw UsageError("--mask-history and --train-on-prompt exclude each other; give one");
  }
}

}  // namespace

void read_chat_flags(const Settings& settings, ConvertOptions& options) {
  const auto name = settings.text("template");
  if (!name) {
    for (const Flag& flag : flags_of_templates()) {
      if (!settings.is_given(flag.name)) continue;
      throw UsageError("--{} is for conversations; give --template too", flag.name);
    }
    return;
  }
  ChatOptions& chat = options.chat.emplace();
  chat.definition = load_template(*name);
  if (const auto kind = settings.choice("kind", kChatKinds)) chat.is_preference = kind == 1;
  chat.mask_history = settings.is_on("mask-history");
  chat.train_on_prompt = settings.is_on("train-on-prompt");
  chat.system = utf8_text(settings, "system");
  chat.date = utf8_text(settings, "date").value_or(chat.date);
  chat.seed = settings.count("seed", 0).value_or(chat.seed);
  read_names(settings, chat);
  chat.limits = media_limits(settings);
  refuse_clashes(settings, options);

  options.media_folder = settings.text("media-dir").value_or("");
  options.corpus.reading.keys = record_keys(chat);
  add_template_tokens(chat.definition, options.tokenizing);
}

}  // namespace tokenmill
