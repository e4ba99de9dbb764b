#include "document/chat/shapes.hpp"

#include <algorithm>

#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"

namespace tokenmill {
namespace {

// For each part of a record. The first that is there counts.
constexpr std::array<std::array<std::string_view, 2>, 32> kUsualNames{{
    {"messages", "messages"},     {"messages", "conversations"},
    {"messages", "conversation"}, {"messages", "input.messages"},
    {"prompt", "instruction"},    {"prompt", "prompt"},
    {"prompt", "question"},       {"prompt", "query"},
    {"input", "input"},           {"input", "context"},
    {"response", "output"},       {"response", "response"},
    {"response", "answer"},       {"response", "completion"},
    {"chosen", "chosen"},         {"chosen", "preferred_output"},
    {"rejected", "rejected"},     {"rejected", "non_preferred_output"},
    {"history", "history"},       {"system", "system"},
    {"system", "system_prompt"},  {"tools", "tools"},
    {"tools", "functions"},       {"tools", "input.tools"},
    {"images", "images"},         {"images", "image"},
    {"videos", "videos"},         {"videos", "video"},
    {"audio", "audios"},          {"audio", "audio"},
    {"verdict", "kto_tag"},       {"verdict", "label"},
}};

bool is_question(const Message& message) {
  return message.role == Role::user || message.role == Role::result;
}

bool is_blank(const FieldValue* value) {
  return value == nullptr || (value->text.empty() && value->items.empty());
}

// As the blank rows of a table do.
bool says_nothing(const Conversation& conversation) {
  const auto is_empty = [](const Message& message) { return message.text.empty(); };
  return std::all_of(conversation.messages.begin(), conversation.messages.end(), is_empty) &&
         (!conversation.rejected || is_empty(*conversation.rejected)) &&
         conversation.images.empty() && conversation.videos.empty();
}

void check_turns(const std::vector<Message>& messages) {
  if (std::all_of(messages.begin(), messages.end(), is_question)) {
    throw BadRecord(Drop("nothing_to_train"), "");
  }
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

std::vector<std::string> record_keys(const ChatOptions& options) {
  std::vector<std::string> keys;
  const auto add = [&](std::string_view key) {
    if (std::find(keys.begin(), keys.end(), key) == keys.end()) keys.emplace_back(key);
  };
  for (const auto& [part, path] : options.fields) {
    if (part == "role" || part == "content") continue;
    add(path);
    add(path.substr(0, path.find_first_of(".[")));
  }
  for (const auto& [part, path] : kUsualNames) {
    if (!options.fields.contains(part)) add(path.substr(0, path.find('.')));
  }
  return keys;
}

ShapeReader::ShapeReader(const ChatOptions& options, const Template& form, uint64_t max_bytes)
    : options_(options),
      needs_answer_(form.needs_answer()),
      tools_(form, options.date, max_bytes),
      messages_(options, form, tools_) {}

const FieldValue* ShapeReader::part(std::string_view name) const {
  const auto& given = options_.fields;
  if (const auto own = given.find(name); own != given.end())
    return record_->find(FieldPath(own->second));
  // A field that is named for one part is no other, and a named prompt or answer has no rival.
  if (name == "messages" && given.contains("prompt")) return nullptr;
  if ((name == "prompt" || name == "input") && given.contains("messages")) return nullptr;
  if ((name == "chosen" || name == "rejected") && given.contains("response")) return nullptr;
  for (const auto& usual : kUsualNames) {
    const auto is_taken = [&](const auto& field) { return field.second == usual[1]; };
    if (usual[0] != name || std::any_of(given.begin(), given.end(), is_taken)) continue;
    if (const FieldValue* found = record_->find(FieldPath(usual[1]))) return found;
  }
  return nullptr;
}

std::string ShapeReader::text(std::string_view name) const {
  const FieldValue* value = part(name);
  if (value == nullptr) return "";
  if (value->type == FieldValue::Type::string) return std::string(value->text);
  throw BadRecord(Drop("not_a_string"), "field \"{}\" is not a string; give --{}-field another",
                  printable(value->key), name);
}

void ShapeReader::throw_missing(std::string_view what, std::string_view flags) const {
  constexpr size_t kMaxShown = 12;
  std::string found;
  for (size_t i = 0; i < std::min(record_->items.size(), kMaxShown); ++i) {
    const std::string_view key = record_->items[i].key;
    found += fmt::format("{}\"{}\"", i > 0 ? ", " : "",
                         printable(key.substr(0, character_start(key, 60))));
  }
  throw BadRecord(Drop("missing_field"), "no {} (found {}); name the field with {}", what,
                  found.empty() ? "nothing" : found, flags);
}

void ShapeReader::read_history(Conversation& conversation) const {
  const FieldValue* history = part("history");
  if (is_blank(history)) return;
  const auto is_turn = [](const FieldValue& turn) {
    return turn.items.size() == 2 && turn.items[0].type == FieldValue::Type::string &&
           turn.items[1].type == FieldValue::Type::string;
  };
  if (history->type != FieldValue::Type::list ||
      !std::all_of(history->items.begin(), history->items.end(), is_turn)) {
    throw BadRecord(Drop("bad_conversation"),
                    "its history is not a list of [question, answer] pairs; repair it");
  }
  for (const FieldValue& turn : history->items) {
    conversation.messages.push_back({Role::user, std::string(turn.items[0].text)});
    conversation.messages.push_back({Role::assistant, std::string(turn.items[1].text)});
  }
}

void ShapeReader::read_question(Conversation& conversation) {
  const FieldValue* messages = part("messages");
  const FieldValue* prompt = part("prompt");
  if (messages == nullptr && prompt != nullptr && prompt->type == FieldValue::Type::list) {
    messages = prompt;
  }
  if (messages != nullptr) {
    if (messages->type == FieldValue::Type::list) return messages_.add(*messages, conversation);
    throw BadRecord(Drop("bad_conversation"),
                    "field \"{}\" is not a list of messages; give --messages-field another",
                    printable(messages->key));
  }
  if (prompt == nullptr && (part("input") == nullptr || options_.fields.contains("prompt"))) return;

  read_history(conversation);
  const std::string first = text("prompt");
  const std::string second = text("input");
  conversation.messages.push_back(
      {Role::user, first + (first.empty() || second.empty() ? "" : "\n") + second});
}

// A list that does not start with the answer is the whole conversation once more.
void ShapeReader::add_answer(const FieldValue& answer, Conversation& conversation) {
  if (answer.has_text()) {
    return conversation.messages.push_back({Role::assistant, std::string(answer.text)});
  }
  if (answer.type == FieldValue::Type::list && !answer.items.empty()) {
    const Role first = messages_.role_of(answer.items.front());
    if (first == Role::system || first == Role::user) conversation = {};
  }
  messages_.add(answer, conversation);
}

void ShapeReader::read_answers(Conversation& conversation) {
  const FieldValue* chosen = part("chosen");
  const FieldValue* rejected = part("rejected");
  const FieldValue* response = part("response");
  const bool has_messages = part("messages") != nullptr;
  if (conversation.messages.empty() && !has_messages &&
      (chosen == nullptr || chosen->items.empty())) {
    throw_missing("messages or prompt", "--messages-field or --prompt-field");
  }

  if (chosen == nullptr) {
    if (!conversation.messages.empty() && !is_question(conversation.messages.back())) return;
    if (response != nullptr) return add_answer(*response, conversation);
    if (!needs_answer_) return conversation.messages.push_back({Role::assistant, ""});
    if (!has_messages) throw_missing("answer", "--response-field or --chosen-field");
    return;
  }
  Conversation other = rejected != nullptr ? conversation : Conversation();
  add_answer(*chosen, conversation);
  if (rejected == nullptr) return;
  add_answer(*rejected, other);
  check_turns(conversation.messages);
  check_turns(other.messages);
  conversation.rejected = std::move(other.messages.back());
  other.messages.back() = conversation.messages.back();
  if (other.messages != conversation.messages || other.system != conversation.system) {
    throw BadRecord(Drop("bad_conversation"),
                    "its two sides differ before their last message; give them the same prompt");
  }
}

void ShapeReader::read_extras(Conversation& conversation) {
  if (conversation.system.empty()) conversation.system = text("system");
  if (const FieldValue* tools = part("tools"); !is_blank(tools)) {
    conversation.tools = tools_.definitions(*tools);
  }
  // Files that the messages name are often listed beside them too.
  const FieldValue* images = conversation.images.empty() ? part("images") : nullptr;
  const FieldValue* videos = conversation.videos.empty() ? part("videos") : nullptr;
  if (images != nullptr) add_images(*images, conversation);
  if (videos != nullptr) add_videos(*videos, conversation);
  if (!is_blank(part("audio"))) {
    throw BadRecord(Drop("bad_conversation"), "it has audio, which no template takes; remove that");
  }
  if (const FieldValue* verdict = part("verdict"); verdict != nullptr &&
                                                   verdict->type == FieldValue::Type::boolean &&
                                                   verdict->text == "false") {
    throw BadRecord(Drop("bad_conversation"),
                    "its \"{}\" marks the answer as a bad one, as for KTO; remove the record",
                    verdict->key);
  }
}

Conversation ShapeReader::read(const FieldValue& record) {
  record_ = &record;
  Conversation conversation;
  read_question(conversation);
  read_answers(conversation);
  check_turns(conversation.messages);
  read_extras(conversation);
  if (says_nothing(conversation)) throw BadRecord(Drop("empty"), "");
  return conversation;
}

}  // namespace tokenmill
