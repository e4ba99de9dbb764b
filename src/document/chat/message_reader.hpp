#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "document/chat/chat_options.hpp"
#include "document/chat/conversation.hpp"
#include "document/chat/tool_writer.hpp"

namespace tokenmill {

/// Reads messages in ShareGPT's and OpenAI's forms, and those of message_forms.hpp. Throws
/// BadRecord.
class MessageReader {
 public:
  MessageReader(const ChatOptions& options, const Template& form, ToolWriter& tools,
                FieldUsage& usage)
      : options_(options), form_(form), tools_(tools), usage_(usage) {}

  /// Appends one message, or a list of them.
  void add(const FieldValue& given, Conversation& conversation);

  /// The text of a string, or of a list of typed parts.
  std::string read_content(const FieldValue& content, Conversation& conversation);

  /// Unset if `message` has no role, or an unknown one.
  [[nodiscard]] std::optional<Role> role_of(const FieldValue& message) const;

  /// The messages inside `value` if that is a string which holds them as JSON, as the cell of a
  /// table does. Otherwise `value` itself.
  const FieldValue& unquoted(const FieldValue& value);

  /// Whether a message so far has had the field that --role-field or --content-field names.
  [[nodiscard]] bool has_matched(std::string_view part) const {
    return part == "role" ? has_matched_role_ : has_matched_content_;
  }

 private:
  [[nodiscard]] const FieldValue* part(const FieldValue& message, std::string_view name,
                                       std::string_view other_name) const;
  [[nodiscard]] bool is_message(const FieldValue& value) const;
  Role read_role(const FieldValue& message, const Conversation& conversation);
  [[nodiscard]] bool is_exchange(const FieldValue& value) const;
  [[nodiscard]] bool needs_joining(const FieldValue& turn, std::optional<Role> before) const;
  /// A list of the same messages in OpenAI's form. Null if they need no change.
  const FieldValue* rewritten(const FieldValue& messages);
  void add_list(const FieldValue& messages, Conversation& conversation);
  void add_message(const FieldValue& message, Conversation& conversation);
  void add_for_jinja(Message read, const FieldValue* calls, Conversation& conversation);
  void add_results(std::span<const FieldValue> results, Conversation& conversation);
  void add_typed_part(const FieldValue& part, std::string& text, Conversation& conversation);
  void add_own_media(const FieldValue& message, std::string& text, Conversation& conversation);
  const FieldValue* calls_of(const FieldValue& message);
  std::string thought_in(const FieldValue& message, Role role);
  bool is_trained(const FieldValue& message, Role role);

  const ChatOptions& options_;
  const Template& form_;
  ToolWriter& tools_;
  FieldUsage& usage_;
  bool has_matched_role_ = false;
  bool has_matched_content_ = false;
};

}  // namespace tokenmill
