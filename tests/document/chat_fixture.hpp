#pragma once

#include <gtest/gtest.h>

#include <string>

#include "document/chat/bad_record.hpp"
#include "document/chat/shapes.hpp"

namespace tokenmill::test {

/// Reads conversations from JSON text, with the options and template that a test has set.
class ChatReading : public testing::Test {
 protected:
  Conversation read(std::string_view json) {
    const Template form(load_template(template_name));
    return ShapeReader(options, form, kMiB).read(*parser.parse(json));
  }

  /// "system|user|assistant|...", with "~" before an untrained answer and "/" before the rejected
  /// one. For a dropped record, "<reason> message".
  std::string turns(std::string_view json) {
    try {
      const Conversation conversation = read(json);
      std::string text = conversation.system;
      for (const Message& message : conversation.messages) {
        text += (message.is_trained ? "|" : "|~") + message.text;
        for (const std::string& result : message.later_results) text += "+" + result;
      }
      return conversation.rejected ? text + "/" + conversation.rejected->text : text;
    } catch (const BadRecord& bad) {
      return fmt::format("<{}> {}", name_of(bad.reason), bad.what());
    }
  }

  ChatOptions options;
  std::string template_name = "qwen3";
  JsonParser parser;
};

}  // namespace tokenmill::test
