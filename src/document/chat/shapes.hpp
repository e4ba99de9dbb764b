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
  Conversation read(std::string_view json);

 private:
  [[nodiscard]] const JsonValue* part(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name) const;
  void read_question(Conversation& conversation);
  void read_history(Conversation& conversation) const;
  void add_answer(const JsonValue& answer, Conversation& conversation);
  void read_answers(Conversation& conversation);
  void read_extras(Conversation& conversation);
  [[noreturn]] void throw_missing(std::string_view what, std::string_view flags);

  const ChatOptions& options_;
  bool needs_answer_;
  std::vector<std::string> keys_;
  JsonParser parser_;
  ToolWriter tools_;
  MessageReader messages_;
  std::string_view json_;
  const JsonValue* record_ = nullptr;
};

}  // namespace tokenmill
