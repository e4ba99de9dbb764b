#include "document/chat/placeholders.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "document/chat/bad_record.hpp"
#include "document/chat/chat_document_builder.hpp"
#include "document/chat/values.hpp"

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

// Whether the tags beyond the first `files` can only be text: there is no such file, or they are in
// answers that follow every placeholder.
bool has_literal_tags(const Conversation& conversation, std::string_view tag, size_t files) {
  size_t in_questions = 0;
  size_t in_answers = 0;
  for (const Message& message : conversation.messages) {
    const size_t count = occurrences(message, tag);
    const bool is_answer = message.role == Role::assistant || message.role == Role::call;
    if (files > 0 && !is_answer && count > 0 && in_answers > 0) return false;
    (is_answer ? in_answers : in_questions) += count;
  }
  if (conversation.rejected) in_answers += occurrences(*conversation.rejected, tag);
  return files == 0 || (in_answers > 0 && (in_questions == files || in_questions == 0));
}

// How many of the tags stand for files: all of the record's files, or none.
size_t count_placeholders(const Conversation& conversation, std::string_view tag,
                          std::string_view noun, size_t files, bool keeps_literal_tags) {
  size_t count = 0;
  size_t in_questions = 0;
  for (const Message& message : conversation.messages) {
    const size_t own = occurrences(message, tag);
    count += own;
    if (message.role != Role::assistant && message.role != Role::call) in_questions += own;
  }
  const bool sides_differ =
      conversation.rejected &&
      occurrences(*conversation.rejected, tag) != occurrences(conversation.messages.back(), tag);
  if (!sides_differ && (count == 0 || (count == files && !keeps_literal_tags))) return count;

  const bool may_be_text = has_literal_tags(conversation, tag, files);
  if (may_be_text && keeps_literal_tags) return std::min(files, in_questions);
  if (!sides_differ && count == files) return count;
  const std::string_view hint =
      may_be_text ? ", or give --literal-media-tags to keep the extra tags as text" : "";
  if (sides_differ) {
    throw BadRecord(Drop("bad_media"), "only one of its answers has {}; put that in the prompt{}",
                    tag, hint);
  }
  throw BadRecord(Drop("bad_media"), "it has {} and {} {} times; give each file one placeholder{}",
                  format_count(files, noun), tag, count, hint);
}

void refuse_untaken_media(const Template& form, size_t images, size_t videos) {
  if (images + videos == 0) return;
  if (form.is_jinja && !form.media) {
    throw WrongTemplate(
        "it has media, and the tokenizer's folder has no preprocessor_config.json or "
        "processor_config.json; give --tokenizer the folder of a vision model");
  }
  if (form.is_jinja && (videos > 0 ? form.media->video : form.media->image).empty()) {
    throw WrongTemplate(
        "it has {}, for which the processor {} is not implemented; remove the record, or use a "
        "model of {}",
        videos > 0 ? "a video" : "an image", shown(form.media->processor),
        videos > 0 ? "Qwen2-VL or Qwen2.5-VL" : "Qwen2-VL, Qwen2.5-VL, Qwen3-VL, LLaVA or Gemma 3");
  }
  if (videos > 0 && (!form.media || form.media->video.empty())) {
    throw WrongTemplate("it has a video, and {} takes none; use --template qwen2_vl", form.name);
  }
  if (!form.media) {
    throw WrongTemplate("it has an image, and {} takes only text; use --template llava or qwen2_vl",
                        form.name);
  }
}

}  // namespace

bool settle_placeholders(const Template& form, Conversation& conversation,
                         bool keeps_literal_tags) {
  const size_t images = conversation.images.size();
  const size_t videos = conversation.videos.size();
  refuse_untaken_media(form, images, videos);
  if (!form.media || (form.is_jinja && form.media->image.empty())) return false;

  const size_t image_places =
      count_placeholders(conversation, kImagePlaceholder, "image", images, keeps_literal_tags);
  const size_t video_places =
      count_placeholders(conversation, kVideoPlaceholder, "video", videos, keeps_literal_tags);
  if (image_places == images && video_places == videos) return false;
  if (image_places + video_places > 0) {
    const bool is_images = image_places != images;
    throw BadRecord(Drop("bad_media"), "it has {} and {} 0 times; give each file one placeholder",
                    is_images ? format_count(images, "image") : format_count(videos, "video"),
                    is_images ? kImagePlaceholder : kVideoPlaceholder);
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
