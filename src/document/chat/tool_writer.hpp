#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "document/chat/conversation.hpp"
#include "document/chat/field_usage.hpp"
#include "document/chat/template.hpp"

namespace tokenmill {

inline constexpr std::string_view kThoughtStart = "<think>\n";
inline constexpr std::string_view kThoughtEnd = "\n</think>\n\n";

/// The first substring from `start` to `end`, including both. Empty if there is none.
std::string_view find_between(std::string_view text, std::string_view start, std::string_view end);

/// Writes the definitions and calls of tools as a template has them. Throws BadRecord.
class ToolWriter {
 public:
  /// No text grows past `max_bytes`.
  ToolWriter(const Template& form, std::string date, uint64_t max_bytes, FieldUsage& usage)
      : form_(form), date_(std::move(date)), max_bytes_(max_bytes), usage_(usage) {}

  /// What follows the system message. `tools` is a list, or JSON of one in a string.
  std::string definitions(const FieldValue& tools);

  /// From OpenAI's `tool_calls` or `function_call`, and what the assistant says before them.
  std::string calls(const FieldValue& calls, std::string_view said);

  /// From the text of ShareGPT's `function_call`: JSON, perhaps with a thought beside it.
  std::string calls_in(std::string_view text);

  /// The same three for a Jinja template, which writes tools itself. `add_calls_in` takes the JSON
  /// out of the message's text.
  const FieldValue* definition_list(const FieldValue& tools);
  void add_calls(const FieldValue& calls, Message& message);
  void add_calls_in(Message& message);

  /// The result messages that follow the last calls, in the order of those calls. The templates
  /// write no ids, so only the order tells the model which call a result answers.
  std::vector<const FieldValue*> in_order_of_calls(std::span<const FieldValue> results);
  /// Says that later results do not answer the calls so far.
  void forget_calls() { last_calls_.clear(); }

  /// Throws unless the template has tools.
  const Template::Tools& format() const;  // NOLINT(modernize-use-nodiscard)

 private:
  struct Call {
    std::string_view id;
    std::string_view name;
  };

  /// The text beside the calls in ShareGPT's `function_call`, and the calls.
  std::pair<std::string, const FieldValue*> split_calls(std::string_view text);
  std::string write_calls(const FieldValue& calls, bool has_quoted_arguments);

  const Template& form_;
  std::string date_;
  uint64_t max_bytes_;
  FieldUsage& usage_;
  JsonParser parser_;
  std::vector<Call> last_calls_;
};

}  // namespace tokenmill
