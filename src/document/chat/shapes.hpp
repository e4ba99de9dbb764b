#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "document/chat/message_reader.hpp"
#include "document/chat/record_parts.hpp"

namespace tokenmill {

/// Tells a record's shape by its keys, and reads it as a conversation.
class ShapeReader {
 public:
  /// `max_bytes` bounds the text that tools become.
  ShapeReader(const ChatOptions& options, const Template& form, uint64_t max_bytes);

  /// Throws BadRecord.
  Conversation read(const FieldValue& record);

  /// After `read` has succeeded: the keys that it left unread, at any depth, once for each
  /// occurrence. They last as long as the record, and until the next `read`.
  const std::vector<std::string_view>& unused_keys() { return usage_.unused_keys(); }

  /// For a Jinja template: notes that it has read a value of the record.
  void use(const FieldValue& value) { usage_.use(&value); }

  /// Whether a message so far has had the field that --role-field or --content-field names.
  [[nodiscard]] bool has_matched(std::string_view part) const {
    return messages_.has_matched(part);
  }

 private:
  const FieldValue* part(std::string_view name) { return parts_.find(*record_, name, usage_); }
  std::string text(const FieldValue* value, std::string_view name);
  void read_question(Conversation& conversation);
  void read_history(Conversation& conversation);
  void add_answer(const FieldValue& field, Conversation& conversation);
  void read_answers(Conversation& conversation);
  void read_rejected(const FieldValue& rejected, Conversation other, Conversation& conversation);
  void read_system(Conversation& conversation);
  void read_media(Conversation& conversation);
  void refuse_unusable();
  [[noreturn]] void throw_missing(std::string_view what, std::string_view flags) const;

  const ChatOptions& options_;
  bool needs_answer_;
  bool is_jinja_;
  RecordParts parts_;
  FieldUsage usage_;
  ToolWriter tools_;
  MessageReader messages_;

  // Of the record that is being read.
  const FieldValue* record_ = nullptr;
  enum class Question : uint8_t { none, text, prompt_list, messages } question_ = Question::none;
  size_t question_end_ = 0;  // The position in `usage_` after the question.
};

}  // namespace tokenmill
