#include "document/chat/jinja/message_binder.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "document/chat/jinja/field_values.hpp"
#include "document/chat/python_json.hpp"
#include "jinja/runtime/characters.hpp"

namespace tokenmill {
namespace {

using OwnKey = std::pair<std::string_view, jinja::Value>;

const FieldValue* exact_member(const FieldValue* object, std::string_view key) {
  if (object == nullptr) return nullptr;
  const auto found = std::ranges::find(object->items, key, &FieldValue::key);
  return found != object->items.end() && !found->is_null() ? &*found : nullptr;
}

bool is_text_part(const FieldValue& part) {
  const FieldValue* const type = exact_member(&part, "type");
  const FieldValue* const text = exact_member(&part, "text");
  return type != nullptr && type->text == "text" && text != nullptr &&
         text->type == FieldValue::Type::string;
}

// The reader has turned these into the standard keys.
bool is_translated(std::string_view key) {
  return key == "from" || key == "value" || key == "function_call" || key == "images" ||
         key == "videos";
}

}  // namespace

jinja::Origin MessageBinder::label(Label::Kind kind, std::string_view text) {
  if (chat_.labels.size() == jinja::kMaxLabel) throw jinja::LimitError("it has too many messages");
  // The first thousands are part of the fixed memory.
  if (chat_.labels.size() > 4096) arena_.charge(3 * sizeof(Label));
  chat_.labels.push_back({kind, number_, text});
  return static_cast<jinja::Origin>(chat_.labels.size() - 1);
}

// The keys keep the order of `source`, whose other keys are passed on, unless they are null.
jinja::Value MessageBinder::object(OwnKeys own, const FieldValue* source) {
  const std::span<const FieldValue> fields =
      source != nullptr ? std::span(source->items) : std::span<const FieldValue>();
  jinja::Member* const members = arena_.allocate<jinja::Member>(own.size() + fields.size()).data();
  size_t size = 0;
  uint32_t placed = 0;
  const auto place = [&](size_t number) {
    if ((placed >> number & 1U) != 0) return;
    placed |= 1U << number;
    members[size++] = {Value::of_text(own[number].first), own[number].second};
  };
  for (const FieldValue& field : fields) {
    const auto known = std::ranges::find(own, field.key, &OwnKey::first);
    if (known != own.end() && known->second.is_given()) {
      place(static_cast<size_t>(known - own.begin()));
    } else if (!field.is_null() && !is_translated(field.key)) {
      members[size] = {Value::of_text(field.key, other_), to_jinja(field, other_, arena_)};
      extra_keys_.push_back({&members[size++].key, &field});
    }
  }
  for (size_t number = 0; number < own.size(); ++number) {
    if (own[number].second.is_given()) place(number);
  }
  return jinja::dict_of({members, size}, other_);
}

jinja::Value MessageBinder::role(const Message& message) const {
  constexpr std::array<std::string_view, 5> kNames{"system", "user", "assistant", "assistant",
                                                   "tool"};
  if (message.role == Role::system || message.role == Role::result) {
    const FieldValue* const given = exact_member(message.source, "role");
    for (const std::string_view name : style_.own_roles) {
      if (given != nullptr && given->text == name) return Value::of_text(name);
    }
  }
  return Value::of_text(kNames.at(static_cast<size_t>(message.role)));
}

// A thought at the start of an answer is labelled apart, since templates remove it on purpose.
jinja::Value MessageBinder::text(std::string_view text) {
  constexpr std::string_view kOpening = "<think>";
  constexpr std::string_view kClosing = "</think>";
  size_t end = std::string_view::npos;
  for (size_t at = 0; chat_.is_answer(number_) && (at = text.find(kClosing, at)) < text.size();) {
    end = at++;
  }
  if (end == std::string_view::npos) return Value::of_text(text, label(Label::Kind::content, text));
  std::string_view thought = jinja::without_leading_space(text.substr(0, end));
  if (thought.starts_with(kOpening)) thought.remove_prefix(kOpening.size());
  const std::string_view answer = text.substr(end + kClosing.size());
  const std::array both{
      Value::of_text(text.substr(0, end + kClosing.size()), label(Label::Kind::reasoning, thought)),
      Value::of_text(answer, label(Label::Kind::content, answer))};
  return arena_.join(both);
}

jinja::Value MessageBinder::part(std::string_view type, Value words, const FieldValue* source) {
  return object(std::array{OwnKey{"type", Value::of_text(type)}, OwnKey{"text", words}}, source);
}

void MessageBinder::split_at_media(std::string_view whole, bool as_parts,
                                   jinja::Growing<Value>& pieces) {
  const auto add_text = [&](std::string_view words) {
    pieces.add(arena_, as_parts ? part("text", text(words)) : text(words));
  };
  size_t done = 0;
  for (size_t at = 0; images_left_ + videos_left_ > 0 && (at = whole.find('<', at)) < whole.size();
       ++at) {
    const bool is_image = images_left_ > 0 && whole.substr(at).starts_with(kImagePlaceholder);
    if (!is_image && (videos_left_ == 0 || !whole.substr(at).starts_with(kVideoPlaceholder))) {
      continue;
    }
    --(is_image ? images_left_ : videos_left_);
    if (at > done) add_text(whole.substr(done, at - done));
    pieces.add(arena_, as_parts ? part(is_image ? "image" : "video", {})
                                : Value::of_text(is_image ? style_.image : style_.video));
    done = at + (is_image ? kImagePlaceholder : kVideoPlaceholder).size();
  }
  if (done < whole.size() || done == 0) add_text(whole.substr(done));
}

jinja::Value MessageBinder::content(const Message& message) {
  using enum MessageStyle::Parts;
  const FieldValue* const given = message.content;
  const bool has_media =
      (images_left_ > 0 && message.text.find(kImagePlaceholder) != std::string::npos) ||
      (videos_left_ > 0 && message.text.find(kVideoPlaceholder) != std::string::npos);
  if (given != nullptr
          ? given->is_null() && !has_media
          : message.text.empty() && exact_member(message.source, "tool_calls") != nullptr) {
    return {};
  }
  const bool is_list = given != nullptr && given->type == FieldValue::Type::list;
  const bool as_parts =
      style_.parts == always || (style_.parts == allowed && (is_list || has_media));
  if (!as_parts && !has_media) return text(message.text);

  jinja::Growing<Value> pieces;
  if (is_list && !has_media && std::ranges::all_of(given->items, is_text_part)) {
    for (const FieldValue& own : given->items) {
      pieces.add(arena_, part("text", text(exact_member(&own, "text")->text), &own));
    }
  } else {
    split_at_media(message.text, as_parts, pieces);
  }
  return as_parts ? Value::of_items(pieces.all(), jinja::Type::list, other_)
                  : arena_.join(pieces.all());
}

jinja::Value MessageBinder::call(const ToolCall& call) {
  const FieldValue* const function = exact_member(call.source, "function");
  const Value name = Value::of_text(call.name, label(Label::Kind::call_name, call.name));
  const jinja::Origin origin =
      label(Label::Kind::arguments, call.arguments->items.empty() ? call.arguments->text : "{}");
  Value arguments;
  if (!style_.has_arguments_as_text) {
    arguments = to_jinja(*call.arguments, origin, arena_);
  } else if (const FieldValue* const given = exact_member(function, "arguments");
             given != nullptr && given->type == FieldValue::Type::string) {
    arguments = Value::of_text(given->text, origin);
  } else {
    std::string json;
    dump_as_python(*call.arguments, 0, INT32_MAX, json);
    arguments = arena_.keep(json, origin);
  }
  const Value inner =
      object(std::array{OwnKey{"name", name}, OwnKey{"arguments", arguments}}, function);
  const Value id = call.id.empty() ? Value() : Value::of_text(call.id, label(Label::Kind::call_id));
  const Value type = call.source == nullptr ? Value::of_text("function") : Value();
  return object(std::array{OwnKey{"id", id}, OwnKey{"type", type}, OwnKey{"function", inner}},
                call.source);
}

jinja::Value MessageBinder::message(const Message& message) {
  other_ = label(Label::Kind::other);
  const OwnKey own_role{"role", role(message)};
  const OwnKey own_content{"content", content(message)};
  if (message.calls.empty() && message.reasoning.empty() && message.call_id.empty() &&
      (message.source == nullptr || message.source->items.size() <= 2)) {
    return object(std::array{own_role, own_content}, message.source);
  }

  const std::span<Value> calls = arena_.allocate<Value>(message.calls.size());
  for (size_t i = 0; i < calls.size(); ++i) calls[i] = call(message.calls[i]);
  // transformers copies the first of three keys to "reasoning_content", and to a missing
  // "thinking".
  const auto is_given = [&](std::string_view key) {
    return exact_member(message.source, key) != nullptr;
  };
  const auto agrees = [&](std::string_view key) {
    return is_given(key) && exact_member(message.source, key)->text == message.reasoning;
  };
  Value reasoning;
  if (!message.reasoning.empty() || agrees("reasoning_content") || agrees("thinking") ||
      agrees("reasoning")) {
    reasoning = Value::of_text(message.reasoning, label(Label::Kind::reasoning, message.reasoning));
  }
  const Value none;
  return object(
      std::array{own_role, own_content,
                 OwnKey{"thinking", agrees("thinking") || !is_given("thinking") ? reasoning : none},
                 OwnKey{"reasoning_content", reasoning},
                 OwnKey{"reasoning", agrees("reasoning") ? reasoning : none},
                 OwnKey{"tool_calls",
                        calls.empty() ? none : Value::of_items(calls, jinja::Type::list, other_)},
                 OwnKey{"tool_call_id",
                        message.call_id.empty()
                            ? none
                            : Value::of_text(message.call_id, label(Label::Kind::call_id))}},
      message.source);
}

jinja::Value MessageBinder::messages(size_t images, size_t videos) {
  images_left_ = images;
  videos_left_ = videos;
  const std::span<Value> all = arena_.allocate<Value>(chat_.messages.size());
  for (number_ = 0; number_ < all.size(); ++number_)
    all[number_] = message(*chat_.messages[number_]);
  number_ = Label::kNoMessage;
  return Value::of_items(all);
}

// Definitions in ShareGPT's string, or under OpenAI's old key, are bare. Templates expect a
// wrapper.
jinja::Value MessageBinder::tools(const FieldValue& definitions) {
  other_ = label(Label::Kind::tools, "[]");
  const bool may_be_bare = definitions.key.empty() || definitions.key == "functions";
  const std::span<const FieldValue> given = definitions.type == FieldValue::Type::list
                                                ? std::span(definitions.items)
                                                : std::span(&definitions, 1);
  const std::span<Value> all = arena_.allocate<Value>(given.size());
  for (size_t i = 0; i < all.size(); ++i) {
    all[i] = to_jinja(given[i], other_, arena_);
    if (!may_be_bare || given[i].find("type") != nullptr) continue;
    all[i] =
        object(std::array{OwnKey{"type", Value::of_text("function")}, OwnKey{"function", all[i]}},
               nullptr);
  }
  return Value::of_items(all, jinja::Type::list, other_);
}

}  // namespace tokenmill
