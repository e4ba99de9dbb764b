#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "document/chat/message_reader.hpp"

namespace tokenmill {

/// Tells a record's shape by its keys, and reads it.
class ShapeReader {
 public:
  /// `max_bytes` bounds the text that tools become.
  ShapeReader(const ChatOptions& options, const Template& form, uint64_t max_bytes);

  /// Throws BadRecord.
  Conversation read(const FieldValue& record);

 private:
  [[nodiscard]] const FieldValue* part(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name) const;
  void read_question(Conversation& conversation);
  void read_history(Conversation& conversation) const;
  void add_answer(const FieldValue& answer, Conversation& conversation);
  void read_answers(Conversation& conversation);
  void read_extras(Conversation& conversation);
  [[noreturn]] void throw_missing(std::string_view what, std::string_view flags) const;

  const ChatOptions& options_;
  bool needs_answer_;
  ToolWriter tools_;
  MessageReader messages_;
  const FieldValue* record_ = nullptr;
};

}  // namespace tokenmill
