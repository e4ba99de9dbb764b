// The part of MessageReader that finds the forms of message_forms.hpp.

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/letter_case.hpp"
#include "document/chat/message_forms.hpp"
#include "document/chat/message_reader.hpp"

namespace tokenmill {

bool MessageReader::is_exchange(const FieldValue& value) const {
  const FieldValue* const role = part(value, "role", "from");
  return (role == nullptr || role->is_null()) && !options_.fields.contains("role") &&
         !options_.fields.contains("content") && tokenmill::is_exchange(value);
}

// Of a turn whose role is `call`. ShareGPT's lone function_call is read as LLaMA-Factory reads it.
bool MessageReader::needs_joining(const FieldValue& turn, std::optional<Role> before) const {
  const FieldValue* const content = part(turn, "content", "value");
  if (content == nullptr || content->is_null() || turn.find("tool_calls") != nullptr) return false;
  const std::string_view role = part(turn, "role", "from")->text;
  return before == Role::assistant || before == Role::call ||
         content->type == FieldValue::Type::object ||
         (is_same_in_any_case(role, "tool_call") && !options_.roles.contains(role));
}

const FieldValue* MessageReader::rewritten(const FieldValue& messages) {
  using Type = FieldValue::Type;
  const std::span<const FieldValue> turns =
      messages.type == Type::list ? std::span(messages.items) : std::span(&messages, 1);
  const auto blocks_of = [&](const FieldValue& turn) {
    const FieldValue* const content = part(turn, "content", "value");
    return content != nullptr && has_blocks(*content) ? content : nullptr;
  };
  std::optional<Role> before;
  const bool is_usual = std::ranges::none_of(turns, [&](const FieldValue& turn) {
    const std::optional<Role> role = role_of(turn);
    const std::optional<Role> previous = std::exchange(before, role);
    if (!role) return is_exchange(turn);
    return role == Role::call ? needs_joining(turn, previous) : blocks_of(turn) != nullptr;
  });
  if (is_usual) return nullptr;

  FieldValue list{Type::list};
  for (const FieldValue& turn : turns) {
    const FieldValue* const content = part(turn, "content", "value");
    if (is_exchange(turn)) {
      split_exchange(turn, list.items);
    } else if (role_of(turn) == Role::call && needs_joining(turn, Role::call)) {
      const FieldValue& role = *part(turn, "role", "from");
      const std::optional<Role> last =
          list.items.empty() ? std::nullopt : role_of(list.items.back());
      if (last != Role::assistant && last != Role::call) {
        list.items.push_back({Type::object,
                              {},
                              {},
                              {{Type::string, role.key, "assistant"}, {Type::null, content->key}}});
      }
      join_call_turn(turn, role, *content, usage_, list.items.back());
    } else if (blocks_of(turn) != nullptr) {
      split_blocks(turn, *content, usage_, list.items);
    } else {
      list.items.push_back(turn);
    }
  }
  usage_.use(&messages);
  return &usage_.adopt(std::move(list));
}

}  // namespace tokenmill
