#pragma once

#include "document/chat/chat_options.hpp"
#include "document/chat/conversation.hpp"
#include "document/chat/tool_writer.hpp"

namespace tokenmill {

/// Reads messages in ShareGPT's and OpenAI's forms. Throws BadRecord.
class MessageReader {
 public:
  MessageReader(const ChatOptions& options, const Template& form, ToolWriter& tools)
      : options_(options), form_(form), tools_(tools) {}

  /// Appends one message, or a list of them.
  void add(const FieldValue& messages, Conversation& conversation);

  [[nodiscard]] Role role_of(const FieldValue& message) const;

 private:
  [[nodiscard]] const FieldValue* part(const FieldValue& message, std::string_view name,
                                       std::string_view other_name) const;
  [[nodiscard]] std::string thought_in(const FieldValue& message) const;

  const ChatOptions& options_;
  const Template& form_;
  ToolWriter& tools_;
};

/// These take a path or a list of them. In a list of videos, a list is one video's frames.
void add_images(const FieldValue& paths, Conversation& conversation);
void add_videos(const FieldValue& paths, Conversation& conversation);

}  // namespace tokenmill
