#pragma once

#include "core/tally.hpp"
#include "document/chat/jinja/rendered_chat.hpp"

namespace tokenmill {

/// Finds what the template has left out of a conversation, and sets those counts of one record's
/// `tally` to 1. Throws BadRecord if that is an answer or a tool call.
void check_losses(const RenderedChat& chat, Tally& tally);

}  // namespace tokenmill
