#include "document/chat/placeholders.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "document/chat/bad_record.hpp"
#include "document/chat/chat_document_builder.hpp"

namespace tokenmill {
namespace {

size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

size_t occurrences(const Message& message, std::string_view part) {
  size_t count = occurrences(message.text, part);
  for (const std::string& result : message.later_results) count += occurrences(result, part);
  return count;
}

size_t occurrences(const Conversation& conversation, std::string_view part) {
  size_t count = 0;
  for (const Message& message : conversation.messages) count += occurrences(message, part);
  if (conversation.rejected && occurrences(*conversation.rejected, part) !=
                                   occurrences(conversation.messages.back(), part)) {
    throw BadRecord(Drop("bad_media"), "only one of its answers has {}; put that in the prompt",
                    part);
  }
  return count;
}

}  // namespace

bool settle_placeholders(const Template& form, Conversation& conversation) {
  const size_t images = conversation.images.size();
  const size_t videos = conversation.videos.size();
  if (videos > 0 && (!form.media || form.media->video.empty())) {
    throw WrongTemplate("it has a video, and {} takes none; use --template qwen2_vl", form.name);
  }
  if (images > 0 && !form.media) {
    throw WrongTemplate("it has an image, and {} takes only text; use --template llava or qwen2_vl",
                        form.name);
  }
  if (!form.media) return false;

  const size_t image_places = occurrences(conversation, kImagePlaceholder);
  const size_t video_places = occurrences(conversation, kVideoPlaceholder);
  if (image_places == images && video_places == videos) return false;
  if (image_places + video_places > 0) {
    const bool is_images = image_places != images;
    throw BadRecord(Drop("bad_media"), "it has {} and {} {} times; give each file one placeholder",
                    is_images ? format_count(images, "image") : format_count(videos, "video"),
                    is_images ? kImagePlaceholder : kVideoPlaceholder,
                    is_images ? image_places : video_places);
  }
  std::string first;
  for (size_t i = 0; i < images + videos; ++i) {
    first += i < images ? kImagePlaceholder : kVideoPlaceholder;
  }
  const auto is_system = [](const Message& message) { return message.role == Role::system; };
  Message& message = *std::ranges::find_if_not(conversation.messages, is_system);
  message.text.insert(0, first);
  message.content = nullptr;
  return true;
}

}  // namespace tokenmill
