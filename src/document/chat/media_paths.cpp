#include "document/chat/media_paths.hpp"

#include <algorithm>
#include <array>

#include "core/letter_case.hpp"
#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"
#include "document/chat/values.hpp"

namespace tokenmill {
namespace {

using Type = FieldValue::Type;

// Whether it starts as the base64 of a PNG, JPEG, GIF or WebP does, and is too long for a name.
bool is_bare_base64(std::string_view text) {
  constexpr std::array<std::string_view, 4> kStarts{"iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR"};
  return text.size() >= 48 &&
         std::ranges::any_of(kStarts, [&](auto start) { return text.starts_with(start); }) &&
         text.find('.') == std::string_view::npos;
}

// The member that holds the file or names it: in OpenAI's {"url"}, Hugging Face's {"bytes", "path"}
// or Anthropic's {"type", "media_type", "data"}. The others only describe the same file.
const FieldValue* unwrapped(const FieldValue& value, FieldUsage& usage) {
  if (value.type != Type::object) return usage.use(&value);
  for (const std::string_view key : {"bytes", "data", "url", "path"}) {
    const FieldValue* const member = value.find(key);
    if (is_blank(member)) continue;
    if (key == "bytes") usage.use(value.find("path"));
    if (key == "data") usage.use(value.find("media_type"));
    if (key == "data" || key == "url") usage.use(value.find("type"));
    return usage.use(member);
  }
  return nullptr;
}

Image file_in(const FieldValue& value, FieldUsage& usage) {
  const FieldValue* const inner = unwrapped(value, usage);
  if (inner != nullptr && inner->type == Type::bytes && !inner->text.empty()) {
    return {.data = inner->text};
  }
  std::string_view text = inner != nullptr && inner->type == Type::string ? inner->text : "";
  if (const size_t comma = match_in_any_case(text, "data:") ? text.find(',') : text.npos;
      comma < text.size() - 1 && lowercase_ascii(text.substr(0, comma)).ends_with(";base64")) {
    return {.data = text.substr(comma + 1), .is_base64 = true};
  }
  const bool is_content =
      inner != nullptr && (inner == value.find("bytes") || inner == value.find("data"));
  if (!text.empty() && (is_content || is_bare_base64(text))) {
    return {.data = text, .is_base64 = true};
  }
  if (text.starts_with("file://")) text.remove_prefix(7);
  if (text.empty() || text.starts_with("data:") || text.find("://") != std::string_view::npos ||
      text.find('\0') != std::string_view::npos) {
    throw BadRecord(Drop("bad_media"),
                    "an image or video is not given by its path; save it to a file, and name that");
  }
  return {std::string(text)};
}

std::span<const FieldValue> files_in(const FieldValue& value, FieldUsage& usage) {
  const FieldValue& paths = unquoted_list(value, usage);
  // Parquet may have a struct of nulls for a row with no image.
  const bool is_null =
      paths.type == Type::object && std::ranges::all_of(paths.items, &FieldValue::is_null);
  if (!is_blank(&paths) && !is_null) {
    return paths.type == Type::list ? std::span(paths.items) : std::span(&paths, 1);
  }
  usage.use(&paths);
  return {};
}

}  // namespace

uint64_t image_bytes_in(const FieldValue& record) {
  const bool is_image = record.type == Type::bytes
                            ? !is_valid_utf8(record.text)
                            : record.text.starts_with("data:image/") || is_bare_base64(record.text);
  uint64_t bytes = is_image ? record.text.size() : 0;
  for (const FieldValue& item : record.items) bytes += image_bytes_in(item);
  return bytes;
}

void add_image(const FieldValue& image, FieldUsage& usage, Conversation& conversation) {
  conversation.images.push_back(file_in(image, usage));
}

void add_video(const FieldValue& video, FieldUsage& usage, Conversation& conversation) {
  Video& added = conversation.videos.emplace_back();
  added.is_frames = video.type == Type::list;
  for (const FieldValue& frame : added.is_frames ? std::span(video.items) : std::span(&video, 1)) {
    added.paths.push_back(file_in(frame, usage).path);
    if (!added.paths.back().empty()) continue;
    throw BadRecord(Drop("bad_media"),
                    "a video lies inside the record, as only images may; save it to a file, and "
                    "name that");
  }
  if (added.paths.empty()) throw BadRecord(Drop("bad_media"), "a video has no frames; repair it");
}

void add_images(const FieldValue& images, FieldUsage& usage, Conversation& conversation) {
  for (const FieldValue& image : files_in(images, usage)) add_image(image, usage, conversation);
}

void add_videos(const FieldValue& paths, FieldUsage& usage, Conversation& conversation) {
  for (const FieldValue& video : files_in(paths, usage)) add_video(video, usage, conversation);
}

}  // namespace tokenmill
