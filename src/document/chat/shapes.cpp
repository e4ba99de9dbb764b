#include "document/chat/shapes.hpp"

#include <algorithm>
#include <span>

#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"
#include "document/chat/media_paths.hpp"
#include "document/chat/transcript.hpp"
#include "document/chat/values.hpp"

namespace tokenmill {
namespace {

bool is_question(const Message& message) {
  return message.role != Role::assistant && message.role != Role::call;
}

bool ends_with_answer(const Conversation& conversation) {
  return !conversation.messages.empty() && !is_question(conversation.messages.back());
}

// As the blank rows of a table do.
bool says_nothing(const Conversation& conversation) {
  const auto is_empty = [](const Message& message) {
    return message.text.empty() && message.calls.empty() && message.reasoning.empty();
  };
  return std::all_of(conversation.messages.begin(), conversation.messages.end(), is_empty) &&
         (!conversation.rejected || is_empty(*conversation.rejected)) &&
         conversation.images.empty() && conversation.videos.empty();
}

// Whether `whole` has all the text of `start`, in the same places.
bool repeats(const Conversation& whole, const Conversation& start) {
  const auto is_same = [](const Message& a, const Message& b) { return a.text == b.text; };
  return (start.system.empty() || start.system == whole.system) &&
         start.messages.size() <= whole.messages.size() &&
         std::equal(start.messages.begin(), start.messages.end(), whole.messages.begin(), is_same);
}

// The first `count` messages ended with an answer. If the chosen answer was appended to them, it
// must be that answer once more. Returns whether it was.
bool remove_repeated_answer(std::vector<Message>& messages, size_t count) {
  if (messages.size() != count + 1 || is_question(messages[count]) ||
      is_question(messages[count - 1]))
    return false;
  if (messages[count].text != messages[count - 1].text) {
    throw BadRecord(Drop("bad_conversation"),
                    "its messages end with an answer, and its chosen answer is another; remove one "
                    "of the two");
  }
  messages.erase(messages.end() - 2);
  return true;
}

void check_turns(const std::vector<Message>& messages, bool takes_any_order) {
  if (std::all_of(messages.begin(), messages.end(), is_question)) {
    throw BadRecord(Drop("nothing_to_train"), "");
  }
  if (takes_any_order) return;
  for (size_t i = 0; i < messages.size(); ++i) {
    if (is_question(messages[i]) == (i % 2 == 0)) continue;
    throw BadRecord(Drop("bad_conversation"),
                    "message {} is the {}'s, out of turn; let questions and answers take turns",
                    i + 1, is_question(messages[i]) ? "user" : "assistant");
  }
  if (messages.size() % 2 != 0) {
    throw BadRecord(Drop("bad_conversation"),
                    "its last message has no answer; remove that message");
  }
}

}  // namespace

ShapeReader::ShapeReader(const ChatOptions& options, const Template& form, uint64_t max_bytes)
    : options_(options),
      needs_answer_(form.needs_answer()),
      is_jinja_(form.is_jinja),
      parts_(options),
      tools_(form, options.date, max_bytes, usage_),
      messages_(options, form, tools_, usage_) {}

std::string ShapeReader::text(const FieldValue* value, std::string_view name) {
  if (is_blank(value)) return "";
  if (const auto text = scalar_text(*usage_.use(value))) return std::string(*text);
  throw BadRecord(Drop("not_a_string"), "field \"{}\" is not a string; give --{}-field another",
                  shown(value->key), name);
}

void ShapeReader::throw_missing(std::string_view what, std::string_view flags) const {
  throw BadRecord(Drop("missing_field"), "no {} (found {}); name the field with {}", what,
                  list_keys(*record_), flags);
}

void ShapeReader::read_history(Conversation& conversation) {
  const FieldValue* const field = part("history");
  if (is_blank(field)) return;
  const FieldValue& history = unquoted_list(*usage_.use(field), usage_);
  const auto is_turn = [](const FieldValue& turn) {
    return turn.items.size() == 2 && scalar_text(turn.items[0]) && scalar_text(turn.items[1]);
  };
  if (history.type != FieldValue::Type::list ||
      !std::all_of(history.items.begin(), history.items.end(), is_turn)) {
    throw BadRecord(Drop("bad_conversation"),
                    "its history is not a list of [question, answer] pairs; repair it");
  }
  for (const FieldValue& turn : history.items) {
    conversation.messages.push_back({Role::user, text(&turn.items.front(), "history")});
    conversation.messages.push_back({Role::assistant, text(&turn.items.back(), "history")});
  }
}

void ShapeReader::read_question(Conversation& conversation) {
  const FieldValue* const messages = part("messages");
  if (!is_blank(messages) && is_transcript(messages->text)) {
    question_ = Question::messages;
    return add_transcript(usage_.use(messages)->text, conversation);
  }
  if (!is_blank(messages)) {
    const FieldValue& list = unquoted_list(messages_.unquoted(*messages), usage_);
    if (list.type != FieldValue::Type::list) {
      throw BadRecord(Drop("bad_conversation"),
                      "field \"{}\" is not a list of messages; give --messages-field another",
                      shown(messages->key));
    }
    question_ = Question::messages;
    return messages_.add(list, conversation);
  }

  const FieldValue* const prompt = part("prompt");
  if (const FieldValue* const list = prompt != nullptr ? &messages_.unquoted(*prompt) : nullptr;
      list != prompt || (list != nullptr && list->type == FieldValue::Type::list)) {
    question_ = Question::prompt_list;
    return messages_.add(*list, conversation);
  }
  const FieldValue* const input = part("input");
  if (messages != nullptr && is_blank(prompt) && is_blank(input)) {
    question_ = Question::messages;
    return;
  }
  if (prompt == nullptr && (input == nullptr || options_.fields.contains("prompt"))) return;
  question_ = Question::text;
  read_history(conversation);
  const std::string first = text(prompt, "prompt");
  const std::string second = text(input, "input");
  conversation.messages.push_back(
      {Role::user, first + (first.empty() || second.empty() ? "" : "\n") + second});
}

void ShapeReader::add_answer(const FieldValue& field, Conversation& conversation) {
  const FieldValue& answer = messages_.unquoted(field);
  if (const std::optional<std::string_view> words = scalar_text(answer)) {
    usage_.use(&answer);
    if (question_ == Question::none && is_transcript(*words)) {
      return add_transcript(*words, conversation);
    }
    return conversation.messages.push_back({Role::assistant, std::string(*words)});
  }
  const std::optional<Role> first = answer.type == FieldValue::Type::list && !answer.items.empty()
                                        ? messages_.role_of(answer.items.front())
                                        : std::nullopt;
  if (first != Role::system && first != Role::user) return messages_.add(answer, conversation);

  // A list that does not start with the answer is the whole conversation once more. If it lacks
  // some of the question, the question's fields count as unread.
  const Conversation question = std::exchange(conversation, {});
  messages_.add(answer, conversation);
  if (!repeats(conversation, question)) usage_.forget(0, question_end_);
}

// `other` is the conversation up to the rejected answer.
void ShapeReader::read_rejected(const FieldValue& rejected, Conversation other,
                                Conversation& conversation) {
  add_answer(rejected, other);
  check_turns(conversation.messages, is_jinja_);
  check_turns(other.messages, is_jinja_);
  conversation.rejected = std::move(other.messages.back());
  other.messages.back() = conversation.messages.back();
  const auto is_same = [](const Message& a, const Message& b) {
    return a.role == b.role && a.text == b.text && a.later_results == b.later_results;
  };
  if (other.system != conversation.system ||
      !std::ranges::equal(other.messages, conversation.messages, is_same)) {
    throw BadRecord(Drop("bad_conversation"),
                    "its two sides differ before their last message; give them the same prompt");
  }
}

void ShapeReader::read_answers(Conversation& conversation) {
  const FieldValue* const chosen = part("chosen");
  const FieldValue* const response = part("response");
  const FieldValue* rejected = part("rejected");
  const bool has_answer = question_ == Question::messages && ends_with_answer(conversation);
  // Blank cells for chosen and rejected are no pair, if the answer is somewhere else.
  const bool is_chosen =
      !is_blank(chosen) || (chosen != nullptr && !has_answer && is_blank(response) &&
                            (response == nullptr || !is_blank(rejected)));
  const FieldValue* const answer = is_chosen ? chosen : (has_answer ? nullptr : response);
  if (rejected != nullptr &&
      (rejected->is_null() || (!is_chosen && (is_blank(rejected) || truth_of(*rejected))))) {
    rejected = nullptr;
  }
  if (question_ == Question::none &&
      (!is_chosen || (messages_.unquoted(*chosen).type != FieldValue::Type::list &&
                      !is_transcript(chosen->text)))) {
    throw_missing("messages or prompt", "--messages-field or --prompt-field");
  }

  // A blank answer completes a prompt, but not a list that is the whole conversation.
  if (is_blank(answer) && (answer == nullptr || ends_with_answer(conversation) ||
                           (question_ == Question::messages && is_blank(rejected)))) {
    if (!ends_with_answer(conversation)) {
      if (!needs_answer_) return conversation.messages.push_back({Role::assistant, ""});
      if (question_ == Question::messages) return;
      throw_missing("answer", "--response-field or --chosen-field");
    }
    if (rejected == nullptr) return;
    Conversation other = conversation;
    other.messages.pop_back();
    return read_rejected(*rejected, std::move(other), conversation);
  }

  // As in TRL, the answers inside a prompt are context, and only its completion is trained on.
  if (question_ == Question::prompt_list && !options_.train_on_prompt) {
    for (Message& message : conversation.messages) message.is_trained = is_question(message);
  }
  Conversation other = rejected != nullptr ? conversation : Conversation();
  const size_t before = conversation.messages.size();
  add_answer(*answer, conversation);
  if (has_answer && remove_repeated_answer(conversation.messages, before) && rejected != nullptr) {
    other.messages.pop_back();
  }
  if (rejected != nullptr) read_rejected(*rejected, std::move(other), conversation);
}

void ShapeReader::read_system(Conversation& conversation) {
  const FieldValue* const system = part("system");
  // A Jinja template's system message is still among the messages.
  if (const Message& first = conversation.messages.front(); first.role == Role::system) {
    if (system != nullptr && system->text == first.text) usage_.use(system);
  } else if (conversation.system.empty() ||
             (system != nullptr && system->text == conversation.system)) {
    const bool has_parts = !is_blank(system) && system->type == FieldValue::Type::list &&
                           system->items.front().type == FieldValue::Type::object;
    conversation.system =
        has_parts ? messages_.read_content(*system, conversation) : text(system, "system");
  }
  if (const FieldValue* const tools = part("tools"); is_jinja_ && !is_blank(tools)) {
    if (conversation.tool_list == nullptr) conversation.tool_list = tools_.definition_list(*tools);
  } else if (!is_blank(tools)) {
    const size_t before = usage_.position();
    std::string definitions = tools_.definitions(*tools);
    if (!conversation.tools) conversation.tools = definitions;
    if (conversation.tools != definitions) usage_.forget(before, usage_.position());
  }
}

// Files that the messages name are often listed beside them too.
void ShapeReader::read_media(Conversation& conversation) {
  const FieldValue* const images = part("images");
  const FieldValue* const videos = part("videos");
  const auto repeats_them = [](const FieldValue& field, const std::vector<Image>& named) {
    const auto is_same = [](const FieldValue& path, const Image& image) {
      return !path.text.empty() && path.text == image.path;
    };
    return std::ranges::equal(
        field.type == FieldValue::Type::list ? std::span(field.items) : std::span(&field, 1), named,
        is_same);
  };
  if (!is_blank(images) && conversation.images.empty()) {
    add_images(*images, usage_, conversation);
  } else if (!is_blank(images) && repeats_them(*images, conversation.images)) {
    usage_.use(images);
  }
  if (!is_blank(videos) && conversation.videos.empty()) add_videos(*videos, usage_, conversation);
}

void ShapeReader::refuse_unusable() {
  if (!is_blank(part("audio"))) {
    throw BadRecord(Drop("bad_conversation"), "it has audio, which no template takes; remove that");
  }
  for (const FieldValue* const label : {part("kto_tag"), part("label")}) {
    if (label == nullptr) continue;
    const std::optional<bool> is_good = truth_of(*label);
    if (is_good.has_value()) usage_.use(label);
    if (is_good.value_or(true)) continue;
    throw BadRecord(Drop("bad_conversation"),
                    "its \"{}\" marks the answer as a bad one, as for KTO (if the field means "
                    "something else, give --kto-labels ignore); remove the record",
                    shown(label->key));
  }
}

Conversation ShapeReader::read(const FieldValue& record) {
  record_ = &record;
  usage_.start(record);
  tools_.forget_calls();
  question_ = Question::none;
  Conversation conversation;
  read_question(conversation);
  question_end_ = usage_.position();
  read_answers(conversation);
  check_turns(conversation.messages, is_jinja_);
  read_system(conversation);
  read_media(conversation);
  refuse_unusable();
  parts_.use_blanks(record, usage_);
  if (says_nothing(conversation)) throw BadRecord(Drop("empty"), "");
  return conversation;
}

}  // namespace tokenmill
