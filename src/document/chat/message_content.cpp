// The part of MessageReader that reads a message's text and media.

#include <optional>
#include <string>
#include <string_view>

#include "document/chat/bad_record.hpp"
#include "document/chat/media_paths.hpp"
#include "document/chat/message_reader.hpp"
#include "document/chat/values.hpp"

namespace tokenmill {

// A part with no path of its own stands for the next of the record's files.
void MessageReader::add_typed_part(const FieldValue& part, std::string& text,
                                   Conversation& conversation) {
  const FieldValue* const type = usage_.use(part.find("type"));
  std::string_view kind = type != nullptr ? type->text : "text";
  for (const std::string_view prefix : {"input_", "output_"}) {
    if (kind.starts_with(prefix)) kind.remove_prefix(prefix.size());
  }
  if (kind.ends_with("_url")) kind.remove_suffix(4);
  const FieldValue* own = part.type == FieldValue::Type::string ? &part : part.find(kind);
  if (own == nullptr) own = part.find("value");
  if (const auto words = kind == "text" && own != nullptr ? scalar_text(*own) : std::nullopt) {
    usage_.use(own);
    text += *words;
    return;
  }
  if (kind != "image" && kind != "video") {
    throw BadRecord(
        Drop("bad_conversation"),
        "a message has a part of type \"{}\" that is no text, image or video; remove it",
        shown(kind));
  }
  for (const std::string& key : {std::string(kind) + "_url", std::string("url"),
                                 std::string("path"), std::string("source")}) {
    if (own == nullptr) own = part.find(key);
  }
  text += kind == "image" ? kImagePlaceholder : kVideoPlaceholder;
  if (own != nullptr) (kind == "image" ? add_image : add_video)(*own, usage_, conversation);
}

std::string MessageReader::read_content(const FieldValue& content, Conversation& conversation) {
  if (content.items.empty()) usage_.use(&content);
  if (const std::optional<std::string_view> text = scalar_text(content)) return std::string(*text);
  if (content.type != FieldValue::Type::list) {
    throw BadRecord(Drop("bad_conversation"),
                    "a message's content is neither a string nor a list of parts; repair it");
  }
  std::string text;
  for (const FieldValue& part : content.items) add_typed_part(part, text, conversation);
  return text;
}

// The files that a message lists beside its content. They come first if it has no placeholder.
void MessageReader::add_own_media(const FieldValue& message, std::string& text,
                                  Conversation& conversation) {
  const auto place = [&](std::string_view placeholder, size_t count) {
    if (text.find(placeholder) != std::string::npos) return;
    std::string first;
    for (; count > 0; --count) first += placeholder;
    text.insert(0, first);
  };
  if (const FieldValue* const videos = message.find("videos")) {
    const size_t before = conversation.videos.size();
    add_videos(*videos, usage_, conversation);
    place(kVideoPlaceholder, conversation.videos.size() - before);
  }
  if (const FieldValue* const images = message.find("images")) {
    const size_t before = conversation.images.size();
    add_images(*images, usage_, conversation);
    place(kImagePlaceholder, conversation.images.size() - before);
  }
}

}  // namespace tokenmill
