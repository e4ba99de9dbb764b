#include "document/chat/renderer.hpp"

#include <algorithm>

#include "core/hash.hpp"
#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"
#include "document/chat/tool_writer.hpp"

namespace tokenmill {
namespace {

std::string without_thoughts(std::string_view text) {
  std::string rest;
  for (std::string_view thought;
       !(thought = find_between(text, kThoughtStart, kThoughtEnd)).empty();) {
    const auto at = static_cast<size_t>(thought.data() - text.data());
    rest += text.substr(0, at);
    text.remove_prefix(at + thought.size());
  }
  rest += text;
  return rest.erase(0, rest.find_first_not_of('\n'));
}

bool shows_thought(std::string_view text) {
  return text.find(trimmed(kThoughtStart)) != std::string_view::npos ||
         text.find(trimmed(kThoughtEnd)) != std::string_view::npos;
}

}  // namespace

Renderer::Renderer(const ChatOptions& options, const Template& form, const Tokenizer& tokenizer,
                   Markers markers, IdWriter& writer)
    : options_(options), form_(form), writer_(writer) {
  const auto phrases = [&](const Template::Slots& slots) {
    Phrases made;
    for (const std::string& slot : slots) made.emplace_back(slot, tokenizer, markers);
    return made;
  };
  prefix_ = phrases(form.prefix);
  system_ = phrases(form.system);
  for (const auto& [user, assistant] : form.variants) {
    variants_.push_back({phrases(user), phrases(assistant)});
  }
  if (form.tools) {
    result_ = phrases(form.tools->result);
    between_results_ = Phrase(form.tools->between_results, tokenizer, markers);
  }
  if (!form.media) return;

  const auto token = [&](const std::string& text) {
    const Marker marker = tokenizer.marker_at(text).value_or(Marker());
    if (marker.length == text.size()) return marker;
    throw Error(
        "{} needs the special token {}, which this tokenizer lacks; give --tokenizer the "
        "folder of the vision model",
        form.name, text);
  };
  image_ = token(form.media->image);
  video_ = token(form.media->video);
  before_media_ = Phrase(form.media->before, tokenizer, markers);
  after_media_ = Phrase(form.media->after, tokenizer, markers);
}

void Renderer::check_fits(const Conversation& conversation) const {
  const auto refuse_if = [&](bool fails, std::string_view what) {
    if (!fails) return;
    throw BadRecord(Drop("bad_conversation"),
                    "it has {}, which {} cannot express; use another --template", what, form_.name);
  };
  refuse_if(
      system_.empty() && (!conversation.system.empty() || !conversation.tools.value_or("").empty()),
      "a system message");
  refuse_if(form_.joined && conversation.messages.size() > 2, "several turns");
  refuse_if(conversation.messages.front().role == Role::result && form_.system_in_user,
            "a tool's result first");
}

template <class Content>
void Renderer::write(const Phrases& phrases, Content content) {
  for (const Phrase& phrase : phrases) {
    writer_.phrase(phrase, content);
    if (!form_.joined) writer_.end_call();
  }
}

void Renderer::write_media(const Marker& token, uint64_t count) {
  writer_.phrase(before_media_, [] {});
  writer_.marker(token, count);
  writer_.phrase(after_media_, [] {});
  open_.media_end = writer_.size() - open_.begin;
}

// A tag for which no file is left is text. See settle_placeholders.
void Renderer::write_content(std::string_view text) {
  size_t done = 0;
  for (size_t at = 0; form_.media && (at = text.find('<', at)) != std::string_view::npos; ++at) {
    const bool is_image = text.substr(at).starts_with(kImagePlaceholder);
    if (!is_image && !text.substr(at).starts_with(kVideoPlaceholder)) continue;
    std::span<const uint64_t>& left = is_image ? images_left_ : videos_left_;
    if (left.empty()) continue;
    writer_.text(text.substr(done, at - done));
    write_media(is_image ? image_ : video_, left.front());
    left = left.subspan(1);
    done = at + (is_image ? kImagePlaceholder : kVideoPlaceholder).size();
  }
  writer_.text(text.substr(done));
}

void Renderer::write_question(const Conversation& conversation, size_t number) {
  const std::string& fallback = options_.system ? *options_.system : form_.default_system;
  const std::string& system = conversation.system.empty() ? fallback : conversation.system;
  const bool has_system = number == 0 && (!system.empty() || conversation.tools);
  const auto write_system = [&] {
    writer_.text(system);
    if (conversation.tools) writer_.text(*conversation.tools);
  };
  if (number == 0) write(prefix_, [] {});
  if (has_system && !form_.system_in_user) write(system_, write_system);

  const Message& message = conversation.messages[number];
  write(message.role == Role::result ? result_ : turn_->user, [&] {
    if (has_system && form_.system_in_user) {
      for (const Phrase& phrase : system_) writer_.phrase(phrase, write_system);
    }
    write_content(message.text);
    for (const std::string& result : message.later_results) {
      writer_.phrase(between_results_, [] {});
      write_content(result);
    }
  });
}

void Renderer::write_answer(std::string_view text, bool adds_thought) {
  if (adds_thought && !shows_thought(text)) {
    writer_.text(kThoughtStart);
    writer_.text(kThoughtEnd);
    writer_.end_call();
  }
  write(turn_->assistant, [&] { write_content(text); });
}

void Renderer::end_segment(bool is_trained, std::vector<Segment>& segments) {
  writer_.end_call();
  open_.kept = open_.size = writer_.size() - open_.begin;
  open_.is_trained = is_trained;
  segments.push_back(open_);
  open_ = {writer_.size()};
}

// All but the last answer. The prompt of a pair is one segment, however many turns it has.
void Renderer::write_history(const Conversation& conversation, std::vector<Segment>& segments) {
  const bool is_pair = conversation.rejected.has_value();
  const bool masks_history = is_pair || options_.mask_history;
  const size_t last_question = conversation.messages.size() - 2;
  for (size_t number = 0; number < last_question; number += 2) {
    write_question(conversation, number);
    if (!is_pair) end_segment(options_.train_on_prompt, segments);
    const Message& answer = conversation.messages[number + 1];
    if (form_.reasoning && masks_history) {
      write_answer(without_thoughts(answer.text), false);
    } else {
      write_answer(answer.text, form_.reasoning);
    }
    if (!is_pair) end_segment(!masks_history && answer.is_trained, segments);
  }
  write_question(conversation, last_question);
  if (!form_.joined) end_segment(!is_pair && options_.train_on_prompt, segments);
}

void Renderer::render(const Conversation& conversation, const MediaTokenCounts& media,
                      std::vector<std::vector<Segment>>& sides) {
  check_fits(conversation);
  // By the text, so that the choice is the same wherever the record lies.
  const std::array<uint64_t, 2> draw{
      options_.seed, variants_.size() > 1 ? hash_bytes(conversation.messages.front().text) : 0};
  turn_ = &variants_[hash_bytes(bytes_of(std::span<const uint64_t>(draw))) % variants_.size()];

  sides.assign(conversation.rejected ? 2 : 1, {});
  open_ = {writer_.size()};
  std::array<std::span<const uint64_t>, 2> after_history{media.images, media.videos};
  for (size_t side = 0; side < sides.size(); ++side) {
    images_left_ = form_.joined ? media.images : after_history[0];
    videos_left_ = form_.joined ? media.videos : after_history[1];
    if (side == 0 || form_.joined) {
      write_history(conversation, sides[side]);
      after_history = {images_left_, videos_left_};
    } else {
      sides[side] = {sides[0].front()};
    }
    const Message& answer = side == 0 ? conversation.messages.back() : *conversation.rejected;
    write_answer(answer.text, form_.reasoning);
    end_segment(answer.is_trained, sides[side]);
  }
}

}  // namespace tokenmill
