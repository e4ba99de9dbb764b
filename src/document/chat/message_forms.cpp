#include "document/chat/message_forms.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>

#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"
#include "document/chat/tool_writer.hpp"
#include "document/chat/values.hpp"

namespace tokenmill {
namespace {

using Type = FieldValue::Type;

constexpr auto kQuestionKeys = std::to_array<std::string_view>(
    {"human", "user", "input", "instruction", "question", "query", "prompt"});
constexpr auto kAnswerKeys = std::to_array<std::string_view>(
    {"assistant", "gpt", "bot", "output", "response", "answer", "completion"});

// One that is filled wins, since a Parquet struct has the keys of all its rows.
const FieldValue* first_member(const FieldValue& object, std::span<const std::string_view> keys) {
  const FieldValue* found = nullptr;
  for (const std::string_view key : keys) {
    const FieldValue* const member = object.member(key);
    if (!is_blank(member)) return member;
    if (found == nullptr) found = member;
  }
  return found;
}

void add_member(FieldValue& object, std::string_view key, FieldValue value) {
  value.key = key;
  value.is_padding = false;
  object.items.push_back(std::move(value));
}

FieldValue message_of(std::string_view role, const FieldValue* content) {
  FieldValue message{Type::object};
  add_member(message, "role", {Type::string, {}, role});
  add_member(message, "content", content != nullptr ? *content : FieldValue());
  return message;
}

void carry_other_members(const FieldValue& from, std::initializer_list<const FieldValue*> taken,
                         FieldValue& to) {
  for (const FieldValue& member : from.items) {
    if (!member.is_null() && std::ranges::find(taken, &member) == taken.end()) {
      to.items.push_back(member);
    }
  }
}

std::string_view type_of(const FieldValue& part) {
  const FieldValue* const type = part.find("type");
  return type != nullptr ? type->text : "";
}

bool is_thought(std::string_view type) { return type == "thinking" || type == "reasoning"; }

bool is_call(std::string_view type) {
  return type == "tool_use" || type == "tool_call" || type == "tool_calls";
}

// The message's list of calls, which is made if it has none.
FieldValue& calls_in(FieldValue& message, FieldUsage& usage) {
  const FieldValue* const own = message.member("tool_calls");
  if (own == nullptr) return message.items.emplace_back(FieldValue{Type::list, "tool_calls"});
  FieldValue& calls = message.items[static_cast<size_t>(own - message.items.data())];
  if (calls.type == Type::list) return calls;
  FieldValue list{Type::list, "tool_calls"};
  if (const FieldValue* const parsed = usage.use(usage.parse(calls.text))) calls = *parsed;
  if (calls.type == Type::list) list.items = calls.items;
  if (calls.type != Type::list && !is_blank(&calls)) list.items.push_back(calls);
  return calls = std::move(list);
}

// `value` is a call or a list of calls, perhaps as JSON in a string.
void add_calls(const FieldValue& value, FieldUsage& usage, FieldValue& message) {
  const FieldValue* calls = &value;
  if (value.type == Type::string) {
    constexpr std::string_view kStart = "<tool_call>";
    constexpr std::string_view kEnd = "</tool_call>";
    std::string_view json = trimmed(value.text);
    if (find_between(json, kStart, kEnd) == json && !json.empty()) {
      json = json.substr(kStart.size(), json.size() - kStart.size() - kEnd.size());
    }
    calls = usage.use(usage.parse(json));
  }
  if (calls == nullptr || (calls->type != Type::object && calls->items.empty())) {
    throw BadRecord(Drop("bad_conversation"),
                    "a tool call is not JSON, or is nested over 32 deep; repair it");
  }
  std::vector<FieldValue>& list = calls_in(message, usage).items;
  for (const FieldValue& call :
       calls->type == Type::list ? std::span(calls->items) : std::span(calls, 1)) {
    list.push_back(call);
  }
}

// Anthropic's has the call's keys in the part itself, and LLaMA-Factory's has them in its "value".
void add_call_part(const FieldValue& part, FieldUsage& usage, FieldValue& message) {
  const FieldValue* const type = part.find("type");
  if (const FieldValue* const value = part.find("value")) {
    add_calls(*value, usage, message);
    return carry_other_members(part, {type, value}, message);
  }
  const FieldValue* const input = part.member("input");
  FieldValue call{Type::object};
  carry_other_members(part, {type, input}, call);
  if (input != nullptr && call.find("arguments") == nullptr) add_member(call, "arguments", *input);
  add_calls(call, usage, message);
}

FieldValue result_message(const FieldValue& part) {
  const FieldValue* const content =
      part.find(part.find("content") != nullptr ? "content" : "value");
  const FieldValue* const id = part.find("tool_use_id");
  FieldValue message = message_of("tool", content);
  if (id != nullptr) add_member(message, "tool_call_id", *id);
  carry_other_members(part, {part.find("type"), content, id}, message);
  return message;
}

// Returns the part's text.
std::string_view take_thought(const FieldValue& part, FieldValue& message) {
  const std::array<std::string_view, 3> keys{type_of(part), "value", "text"};
  const FieldValue* const text = first_member(part, keys);
  if (text == nullptr || !scalar_text(*text)) {
    throw BadRecord(Drop("bad_conversation"), "a part of type \"{}\" has no text; repair it",
                    type_of(part));
  }
  carry_other_members(part, {part.find("type"), text}, message);
  return *scalar_text(*text);
}

}  // namespace

bool is_exchange(const FieldValue& value) {
  return first_member(value, kQuestionKeys) != nullptr &&
         first_member(value, kAnswerKeys) != nullptr;
}

void split_exchange(const FieldValue& exchange, std::vector<FieldValue>& messages) {
  const FieldValue* const system = exchange.member("system");
  const FieldValue* const question = first_member(exchange, kQuestionKeys);
  const FieldValue* const answer = first_member(exchange, kAnswerKeys);
  const FieldValue* const images = exchange.find("images");
  const FieldValue* const videos = exchange.find("videos");
  if (!is_blank(system)) messages.push_back(message_of("system", system));
  messages.push_back(message_of("user", question));
  for (const FieldValue* const files : {images, videos}) {
    if (files != nullptr) messages.back().items.push_back(*files);
  }
  // Of two members with one name the last is read, so the message's own come last.
  FieldValue reply{Type::object};
  carry_other_members(exchange, {system, question, answer, images, videos}, reply);
  add_member(reply, "role", {Type::string, {}, "assistant"});
  add_member(reply, "content", *answer);
  messages.push_back(std::move(reply));
}

bool has_blocks(const FieldValue& content) {
  return content.type == Type::list && std::ranges::any_of(content.items, [](const auto& part) {
           const std::string_view type = type_of(part);
           return is_thought(type) || is_call(type) || type == "tool_result";
         });
}

void split_blocks(const FieldValue& message, const FieldValue& content, FieldUsage& usage,
                  std::vector<FieldValue>& messages) {
  FieldValue rest{Type::object};
  carry_other_members(message, {&content}, rest);
  FieldValue parts{Type::list, content.key};
  std::string thought;
  std::string_view thought_key;
  size_t results = 0;
  for (const FieldValue& part : content.items) {
    const std::string_view type = type_of(part);
    if (type == "tool_result") {
      messages.push_back(result_message(part));
      ++results;
    } else if (is_call(type)) {
      add_call_part(part, usage, rest);
    } else if (is_thought(type)) {
      thought += take_thought(part, rest);
      thought_key = type;
    } else {
      parts.items.push_back(part);
    }
  }
  if (results == content.items.size()) {
    return carry_other_members(rest, {rest.find("role"), rest.find("from")}, messages.back());
  }
  if (!thought.empty()) add_member(rest, thought_key, {Type::string, {}, usage.keep(thought)});
  rest.items.push_back(std::move(parts));
  messages.push_back(std::move(rest));
}

void join_call_turn(const FieldValue& turn, const FieldValue& role, const FieldValue& content,
                    FieldUsage& usage, FieldValue& answer) {
  add_calls(content, usage, answer);
  carry_other_members(turn, {&role, &content}, answer);
}

}  // namespace tokenmill
