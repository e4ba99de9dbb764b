#include "document/chat/message_reader.hpp"

#include <algorithm>

#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"
#include "document/chat/python_json.hpp"
#include "document/chat/values.hpp"

namespace tokenmill {
namespace {

using Type = FieldValue::Type;

using UsualRole = std::pair<std::string_view, Role>;
constexpr auto kUsualRoles = std::to_array<UsualRole>({
    {"system", Role::system},
    {"developer", Role::system},
    {"user", Role::user},
    {"human", Role::user},
    {"assistant", Role::assistant},
    {"gpt", Role::assistant},
    {"model", Role::assistant},
    {"function_call", Role::call},
    {"tool_call", Role::call},
    {"observation", Role::result},
    {"tool_response", Role::result},
    {"function_response", Role::result},
    {"tool", Role::result},
    {"function", Role::result},
    {"ipython", Role::result},
});

// The keys with which trainers mark a message, and the value that means "train on it".
constexpr auto kTrainingMarks = std::to_array<std::pair<std::string_view, bool>>({
    {"weight", true},
    {"loss", true},
    {"loss_weight", true},
    {"loss_scale", true},
    {"loss_mask", true},
    {"step_loss_mask", true},
    {"train", true},
    {"training", true},
    {"trainable", true},
    {"output_with_loss", true},
    {"masked", false},
});

// Whether `text` starts like a message or a list of messages whose keys are in `quote`s.
bool looks_like_messages(std::string_view text, char quote, std::string_view role_key) {
  if (text.starts_with('[')) text = trimmed(text.substr(1));
  if (!text.starts_with('{') || !trimmed(text.substr(1)).starts_with(quote)) return false;
  const auto has_key = [&](std::string_view key) {
    return text.find(fmt::format("{0}{1}{0}:", quote, key)) != std::string_view::npos;
  };
  if (!role_key.empty()) return has_key(role_key);
  return (has_key("role") || has_key("from")) && (has_key("content") || has_key("value"));
}

}  // namespace

// A field that is null counts only if the other name has no value either.
const FieldValue* MessageReader::part(const FieldValue& message, std::string_view name,
                                      std::string_view other_name) const {
  if (const auto given = options_.fields.find(name); given != options_.fields.end()) {
    return message.follow(FieldPath(given->second));
  }
  const FieldValue* const first = message.member(name);
  if (first != nullptr && !first->is_null()) return first;
  const FieldValue* const second = message.member(other_name);
  return second != nullptr ? second : first;
}

std::optional<Role> MessageReader::role_of(const FieldValue& message) const {
  const FieldValue* const role = part(message, "role", "from");
  if (role == nullptr) return {};
  if (const auto given = options_.roles.find(role->text); given != options_.roles.end()) {
    return static_cast<Role>(std::find(kRoleNames.begin(), kRoleNames.end(), given->second) -
                             kRoleNames.begin());
  }
  const std::string_view name = trimmed(role->text);
  if (const auto* const exact = std::ranges::find(kUsualRoles, name, &UsualRole::first);
      exact != kUsualRoles.end()) {
    return exact->second;
  }
  for (const auto& [usual, meaning] : kUsualRoles) {
    if (is_same_in_any_case(usual, name)) return meaning;
  }
  return {};
}

Role MessageReader::read_role(const FieldValue& message, const Conversation& conversation) {
  const FieldValue* const role = usage_.use(part(message, "role", "from"));
  has_matched_role_ = has_matched_role_ || role != nullptr;
  if (const std::optional<Role> known = role_of(message)) return *known;
  if (role == nullptr || role->is_null()) {
    throw BadRecord(
        Drop("bad_conversation"),
        R"(a message has no "{}" (found {}); name that field with --role-field)",
        options_.fields.contains("role") ? options_.fields.at("role") : R"(role" or "from)",
        list_keys(message));
  }
  // The example is the role whose turn it is.
  const bool is_answer = conversation.messages.size() % 2 == 1;
  throw BadRecord(Drop("bad_conversation"),
                  "the role \"{0}\" is unknown; say what it is, as in --role {1}",
                  shown(role->text),
                  shell_word(fmt::format("{}={}", role->text.substr(0, 200),
                                         is_answer ? "assistant" : "user")));
}

bool MessageReader::is_message(const FieldValue& value) const {
  return !is_blank(part(value, "role", "from")) &&
         (part(value, "content", "value") != nullptr || value.find("tool_calls") != nullptr);
}

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): the record's tree owns `value`.
const FieldValue& MessageReader::unquoted(const FieldValue& value) {
  const std::string_view text = value.type == Type::string ? trimmed(value.text) : "";
  if (!text.starts_with('[') && !text.starts_with('{')) return value;
  const auto given = options_.fields.find("role");
  const std::string_view role_key =
      given != options_.fields.end() ? std::string_view(given->second) : "";
  if (looks_like_messages(text, '\'', role_key)) {
    throw BadRecord(Drop("bad_conversation"),
                    "field \"{}\" holds messages as a Python literal, with single quotes; save "
                    "them as JSON, with json.dumps",
                    shown(value.key));
  }
  const FieldValue* const inner = usage_.parse(text);
  if (inner == nullptr && text.starts_with('[') && looks_like_messages(text, '"', role_key)) {
    throw BadRecord(Drop("bad_conversation"),
                    "field \"{}\" holds messages that are not valid JSON, or are cut short; repair "
                    "it",
                    shown(value.key));
  }
  if (inner == nullptr || inner->items.empty()) return value;
  // An answer may be JSON with keys of these names, so the first role must also be a known one.
  const FieldValue& first = inner->type == Type::list ? inner->items.front() : *inner;
  if (!is_message(first) || !role_of(first)) return value;
  usage_.use(&value);
  return *inner;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

const FieldValue* MessageReader::calls_of(const FieldValue& message) {
  for (const std::string_view key : {"tool_calls", "function_call"}) {
    const FieldValue* const field = message.find(key);
    if (field == nullptr) continue;
    const FieldValue& calls = unquoted_list(*field, usage_);
    if (!is_blank(&calls)) return &calls;
    usage_.use(field);
  }
  return nullptr;
}

// Only the first key is sure to mean reasoning, so the others are left unread, and are reported,
// where the template has no place for it.
std::string MessageReader::thought_in(const FieldValue& message, Role role) {
  const bool takes_any = form_.reasoning && (role == Role::assistant || role == Role::call);
  std::string_view thought;
  for (const std::string_view key : {"reasoning_content", "thinking", "reasoning"}) {
    const FieldValue* const field = message.find(key);
    if (field == nullptr || field->type != Type::string) continue;
    if (thought.empty() && (takes_any || key == "reasoning_content")) thought = field->text;
    if (field->text.empty() || field->text == thought) usage_.use(field);
  }
  if (thought.empty()) return "";
  if (!form_.reasoning) {
    throw BadRecord(
        Drop("bad_conversation"),
        "a message has reasoning_content, which {} cannot express; use --template qwen3",
        form_.name);
  }
  return fmt::format("{}{}{}", kThoughtStart, trimmed(thought), kThoughtEnd);
}

// Any mark against training wins. A mark that the mask cannot follow stays unread: a weight such as
// 0.5, or a wish to train on a question.
bool MessageReader::is_trained(const FieldValue& message, Role role) {
  const bool is_answer = role == Role::assistant || role == Role::call;
  bool trained = true;
  for (const FieldValue& member : message.items) {
    const auto* const mark = std::ranges::find_if(kTrainingMarks, [&](const auto& row) {
      return is_same_in_any_case(row.first, member.key);
    });
    const std::optional<bool> truth =
        mark != kTrainingMarks.end() ? truth_of(member) : std::nullopt;
    if (!truth) continue;
    const bool wants_training = *truth == mark->second;
    if (is_answer || wants_training == options_.train_on_prompt) usage_.use(&member);
    trained = trained && (wants_training || !is_answer);
  }
  return trained;
}

// Nothing is written out, merged or moved: that is left to the template.
void MessageReader::add_for_jinja(Message read, const FieldValue* calls,
                                  Conversation& conversation) {
  const FieldValue& message = *read.source;
  if (calls != nullptr) {
    tools_.add_calls(*calls, read);
  } else if (read.role == Role::call) {
    tools_.add_calls_in(read);
  }
  for (const std::string_view key : {"reasoning_content", "thinking", "reasoning"}) {
    const FieldValue* const field = message.find(key);
    if (field == nullptr || field->type != Type::string) continue;
    if (read.reasoning.empty()) read.reasoning = field->text;
    if (field->text.empty() || field->text == read.reasoning) usage_.use(field);
  }
  if (const FieldValue* const id = usage_.use(message.find("tool_call_id"))) {
    read.call_id = id->text;
  }
  if (const FieldValue* const tools = message.find("tools");
      conversation.tool_list == nullptr && !is_blank(tools)) {
    conversation.tool_list = tools_.definition_list(*tools);
  }
  conversation.messages.push_back(std::move(read));
}

void MessageReader::add_message(const FieldValue& message, Conversation& conversation) {
  Message read{read_role(message, conversation), ""};
  const FieldValue* const content = part(message, "content", "value");
  has_matched_content_ = has_matched_content_ || content != nullptr;
  const FieldValue* const calls = calls_of(message);
  if (content == nullptr && calls == nullptr) {
    throw BadRecord(Drop("bad_conversation"),
                    R"(a message has no "{}" (found {}); name that with --content-field)",
                    options_.fields.contains("content") ? options_.fields.at("content")
                                                        : R"(content" or "value)",
                    list_keys(message));
  }
  const size_t files_before = conversation.images.size() + conversation.videos.size();
  if (content != nullptr && content->type == Type::object && read.role == Role::result) {
    dump_as_python(*usage_.use(content), 0, UINT64_MAX, read.text);
  } else if (content != nullptr) {
    read.text = read_content(*content, conversation);
  }
  if (form_.media && read.role != Role::system &&
      files_before == conversation.images.size() + conversation.videos.size()) {
    add_own_media(message, read.text, conversation);
  }
  read.is_trained = is_trained(message, read.role);
  if (form_.is_jinja) {
    read.source = &message;
    read.content = content;
    return add_for_jinja(std::move(read), calls, conversation);
  }
  if (calls != nullptr) {
    read.text = tools_.calls(*calls, read.text);
  } else if (read.role == Role::call) {
    read.text = tools_.calls_in(read.text);
  } else if (read.role != Role::result) {
    tools_.forget_calls();
  }
  read.text.insert(0, thought_in(message, read.role));
  if (read.role == Role::result) tools_.format();
  if (const FieldValue* const tools = message.find("tools");
      tools != nullptr && form_.tools && !conversation.tools && !is_blank(tools)) {
    conversation.tools = tools_.definitions(*tools);
  }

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

void MessageReader::add_results(std::span<const FieldValue> results, Conversation& conversation) {
  for (const FieldValue* result : tools_.in_order_of_calls(results)) {
    add_message(*result, conversation);
  }
}

void MessageReader::add(const FieldValue& given, Conversation& conversation) {
  const FieldValue& messages = unquoted(given);
  if (const FieldValue* const list = rewritten(messages)) return add_list(*list, conversation);
  if (messages.type != Type::list) return add_message(messages, conversation);
  add_list(messages, conversation);
}

void MessageReader::add_list(const FieldValue& messages, Conversation& conversation) {
  const auto is_result = [&](const FieldValue& message) {
    return !form_.is_jinja && role_of(message) == Role::result;
  };
  if (messages.items.empty()) usage_.use(&messages);
  for (auto next = messages.items.begin(); next != messages.items.end();) {
    const auto end = std::find_if_not(next, messages.items.end(), is_result);
    if (end == next) {
      if (next->type == Type::object) {
        add_message(*next++, conversation);
      } else {
        add(*next++, conversation);
      }
    } else {
      add_results({next, end}, conversation);
      next = end;
    }
  }
}

}  // namespace tokenmill
