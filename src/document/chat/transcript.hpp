#pragma once

// A conversation as one string, as in Anthropic's HH data: "\n\nHuman: ...\n\nAssistant: ...".

#include <string_view>

#include "document/chat/conversation.hpp"

namespace tokenmill {

bool is_transcript(std::string_view text);

/// Appends the turns. A speaker's own mark inside a turn stays in its text, since models in that
/// data sometimes wrote one.
void add_transcript(std::string_view text, Conversation& conversation);

}  // namespace tokenmill
