#include "document/chat/media_paths.hpp"

#include "document/chat/bad_record.hpp"
#include "document/chat/values.hpp"

namespace tokenmill {
namespace {

// It may be wrapped, as in {"url": "a.jpg"} or Hugging Face's {"bytes": null, "path": "a.jpg"}.
std::string path_in(const FieldValue& value, FieldUsage& usage) {
  const FieldValue* path = &value;
  if (value.type == FieldValue::Type::object && value.find("bytes") == nullptr) {
    path = value.find(value.find("url") != nullptr ? "url" : "path");
  }
  usage.use(path);
  std::string_view text =
      path != nullptr && path->type == FieldValue::Type::string ? path->text : "";
  if (text.starts_with("file://")) text.remove_prefix(7);
  if (text.empty() || text.starts_with("data:") || text.find("://") != std::string_view::npos ||
      text.find('\0') != std::string_view::npos) {
    throw BadRecord(Drop("bad_media"),
                    "an image or video is not given by its path; save it to a file, and name that");
  }
  return std::string(text);
}

std::span<const FieldValue> files_in(const FieldValue& value, FieldUsage& usage) {
  const FieldValue& paths = unquoted_list(value, usage);
  if (!is_blank(&paths)) {
    return paths.type == FieldValue::Type::list ? std::span(paths.items) : std::span(&paths, 1);
  }
  usage.use(&paths);
  return {};
}

}  // namespace

void add_image(const FieldValue& path, FieldUsage& usage, Conversation& conversation) {
  conversation.images.push_back(path_in(path, usage));
}

void add_video(const FieldValue& video, FieldUsage& usage, Conversation& conversation) {
  Video& added = conversation.videos.emplace_back();
  added.is_frames = video.type == FieldValue::Type::list;
  for (const FieldValue& frame : added.is_frames ? std::span(video.items) : std::span(&video, 1)) {
    added.paths.push_back(path_in(frame, usage));
  }
  if (added.paths.empty()) throw BadRecord(Drop("bad_media"), "a video has no frames; repair it");
}

void add_images(const FieldValue& paths, FieldUsage& usage, Conversation& conversation) {
  for (const FieldValue& path : files_in(paths, usage)) add_image(path, usage, conversation);
}

void add_videos(const FieldValue& paths, FieldUsage& usage, Conversation& conversation) {
  for (const FieldValue& video : files_in(paths, usage)) add_video(video, usage, conversation);
}

}  // namespace tokenmill
