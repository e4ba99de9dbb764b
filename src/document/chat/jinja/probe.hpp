#pragma once

#include <span>
#include <string>

#include "document/chat/jinja/answer_finder.hpp"
#include "document/chat/jinja/text_renderer.hpp"

namespace tokenmill {

/// Renders a few small conversations to learn how the template starts and ends answers, and sets
/// `renderer.style.parts`. `stop_tokens` are those at which the model stops generating. Throws if
/// the template renders no conversation, or if its loss mask cannot be found.
AnswerFormat probe_template(TextRenderer& renderer, const ChatOptions& options,
                            std::span<const std::string> stop_tokens);

}  // namespace tokenmill
