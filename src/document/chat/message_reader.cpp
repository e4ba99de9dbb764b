#include "document/chat/message_reader.hpp"

#include <algorithm>

#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"

namespace tokenmill {
namespace {

using Type = FieldValue::Type;

constexpr std::array<std::pair<std::string_view, Role>, 12> kUsualRoles{{
    {"system", Role::system},
    {"developer", Role::system},
    {"user", Role::user},
    {"human", Role::user},
    {"assistant", Role::assistant},
    {"gpt", Role::assistant},
    {"model", Role::assistant},
    {"function_call", Role::call},
    {"observation", Role::result},
    {"tool", Role::result},
    {"function", Role::result},
    {"ipython", Role::result},
}};

std::string shown(std::string_view text) {
  return printable(text.substr(0, character_start(text, 40)));
}

// It may be wrapped, as in {"url": "a.jpg"} or Hugging Face's {"bytes": null, "path": "a.jpg"}.
std::string path_in(const FieldValue& value) {
  const FieldValue* path = &value;
  if (value.type == Type::object && value.find("bytes") == nullptr) {
    path = value.find(value.find("url") != nullptr ? "url" : "path");
  }
  std::string_view text = path != nullptr && path->type == Type::string ? path->text : "";
  if (text.starts_with("file://")) text.remove_prefix(7);
  if (text.empty() || text.starts_with("data:") || text.find("://") != std::string_view::npos ||
      text.find('\0') != std::string_view::npos) {
    throw BadRecord(Drop("bad_media"),
                    "an image or video is not given by its path; save it to a file, and name that");
  }
  return std::string(text);
}

void add_video(const FieldValue& video, Conversation& conversation) {
  Video& added = conversation.videos.emplace_back();
  added.is_frames = video.type == Type::list;
  for (const FieldValue& frame : added.is_frames ? std::span(video.items) : std::span(&video, 1)) {
    added.paths.push_back(path_in(frame));
  }
  if (added.paths.empty()) throw BadRecord(Drop("bad_media"), "a video has no frames; repair it");
}

// A part with no path of its own stands for the next of the record's files.
void add_typed_part(const FieldValue& part, std::string& text, Conversation& conversation) {
  const FieldValue* type = part.find("type");
  std::string_view kind = type != nullptr ? type->text : "text";
  for (const std::string_view prefix : {"input_", "output_"}) {
    if (kind.starts_with(prefix)) kind.remove_prefix(prefix.size());
  }
  if (kind.ends_with("_url")) kind.remove_suffix(4);

  const FieldValue* own = part.type == Type::string ? &part : part.find(kind);
  if (kind == "text" && own != nullptr && own->type == Type::string) {
    text += own->text;
    return;
  }
  if (kind != "image" && kind != "video") {
    throw BadRecord(
        Drop("bad_conversation"),
        "a message has a part of type \"{}\" that is no text, image or video; remove it",
        shown(kind));
  }
  for (const std::string& key :
       {std::string(kind) + "_url", std::string("url"), std::string("path")}) {
    if (own == nullptr) own = part.find(key);
  }
  text += kind == "image" ? kImagePlaceholder : kVideoPlaceholder;
  if (own != nullptr && kind == "image") conversation.images.push_back(path_in(*own));
  if (own != nullptr && kind == "video") add_video(*own, conversation);
}

std::string text_of(const FieldValue& content, Conversation& conversation) {
  if (content.type == Type::string) return std::string(content.text);
  if (content.type != Type::list) {
    throw BadRecord(Drop("bad_conversation"),
                    "a message's content is neither a string nor a list of parts; repair it");
  }
  std::string text;
  for (const FieldValue& part : content.items) add_typed_part(part, text, conversation);
  return text;
}

const FieldValue* calls_of(const FieldValue& message) {
  const FieldValue* calls = message.find("tool_calls");
  if (calls == nullptr || (calls->items.empty() && calls->text.empty())) {
    return message.find("function_call");
  }
  return calls;
}

}  // namespace

void add_images(const FieldValue& paths, Conversation& conversation) {
  if (paths.type == Type::string && paths.text.empty()) return;  // As a table leaves it blank.
  if (paths.type != Type::list) return conversation.images.push_back(path_in(paths));
  for (const FieldValue& path : paths.items) conversation.images.push_back(path_in(path));
}

void add_videos(const FieldValue& paths, Conversation& conversation) {
  if (paths.type == Type::string && paths.text.empty()) return;
  if (paths.type != Type::list) return add_video(paths, conversation);
  for (const FieldValue& video : paths.items) add_video(video, conversation);
}

const FieldValue* MessageReader::part(const FieldValue& message, std::string_view name,
                                      std::string_view other_name) const {
  if (const auto given = options_.fields.find(name); given != options_.fields.end()) {
    return message.find(FieldPath(given->second));
  }
  const FieldValue* found = message.find(name);
  return found != nullptr ? found : message.find(other_name);
}

Role MessageReader::role_of(const FieldValue& message) const {
  const FieldValue* role = part(message, "role", "from");
  if (role == nullptr) {
    throw BadRecord(Drop("bad_conversation"),
                    R"(a message has no "role" or "from"; name that field with --role-field)");
  }
  if (const auto given = options_.roles.find(role->text); given != options_.roles.end()) {
    return static_cast<Role>(std::find(kRoleNames.begin(), kRoleNames.end(), given->second) -
                             kRoleNames.begin());
  }
  const std::string name = lowercase_ascii(role->text);
  for (const auto& [usual, meaning] : kUsualRoles) {
    if (usual == name) return meaning;
  }
  throw BadRecord(Drop("bad_conversation"),
                  "the role \"{0}\" is unknown; say what it is, as in --role {0}=user",
                  shown(role->text));
}

std::string MessageReader::thought_in(const FieldValue& message) const {
  const FieldValue* thought = message.find("reasoning_content");
  if (thought == nullptr || thought->text.empty()) return "";
  if (!form_.reasoning) {
    throw BadRecord(
        Drop("bad_conversation"),
        "a message has reasoning_content, which {} cannot express; use --template qwen3",
        form_.name);
  }
  return fmt::format("{}{}{}", kThoughtStart, trimmed(thought->text), kThoughtEnd);
}

void MessageReader::add(const FieldValue& messages, Conversation& conversation) {
  if (messages.type == Type::list) {
    for (const FieldValue& message : messages.items) add(message, conversation);
    return;
  }
  Message read{role_of(messages), ""};
  const FieldValue* content = part(messages, "content", "value");
  const FieldValue* calls = calls_of(messages);
  if (content == nullptr && calls == nullptr) {
    throw BadRecord(Drop("bad_conversation"),
                    R"(a message has no "content" or "value"; name that with --content-field)");
  }
  if (content != nullptr) read.text = text_of(*content, conversation);
  if (const FieldValue* weight = messages.find("weight")) {
    read.is_trained = weight->text.find_first_not_of("0.e+") != std::string_view::npos;
  }
  if (calls != nullptr) {
    read.text = tools_.calls(*calls, read.text);
  } else if (read.role == Role::call) {
    read.text = tools_.calls_in(read.text);
  }
  read.text.insert(0, thought_in(messages));
  if (read.role == Role::result) tools_.format();

  std::vector<Message>& list = conversation.messages;
  if (read.role == Role::system) {
    if (!list.empty() || !conversation.system.empty()) {
      throw BadRecord(Drop("bad_conversation"), "a system message is not the first; move it there");
    }
    conversation.system = std::move(read.text);
  } else if (read.role == Role::result && !list.empty() && list.back().role == Role::result) {
    list.back().later_results.push_back(std::move(read.text));
  } else {
    list.push_back(std::move(read));
  }
}

}  // namespace tokenmill
