#pragma once

// Other projects' spellings of messages, rewritten as OpenAI's. A key that has no meaning there is
// carried along, so that it is still reported as unused. The results are views of the arguments.

#include <vector>

#include "document/chat/field_usage.hpp"

namespace tokenmill {

/// Whether it is one exchange: {human, assistant} of Firefly and ms-swift, or XTuner's
/// {system, input, output}.
bool is_exchange(const FieldValue& value);
void split_exchange(const FieldValue& exchange, std::vector<FieldValue>& messages);

/// Whether `content` has parts that are reasoning, tool calls or tool results, as Anthropic's API
/// and LLaMA-Factory v1 write them.
bool has_blocks(const FieldValue& content);
/// Appends a message for each result in `content`, and then the rest of `message`, if there is any.
void split_blocks(const FieldValue& message, const FieldValue& content, FieldUsage& usage,
                  std::vector<FieldValue>& messages);

/// Adds the tool calls in the `content` of `turn` to `answer`, with the turn's other keys.
void join_call_turn(const FieldValue& turn, const FieldValue& role, const FieldValue& content,
                    FieldUsage& usage, FieldValue& answer);

}  // namespace tokenmill
