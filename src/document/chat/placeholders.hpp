#pragma once

#include "document/chat/conversation.hpp"
#include "document/chat/template.hpp"

namespace tokenmill {

/// Makes sure that each image and video has its placeholder. If there are none at all they are put
/// first, and it returns true. Throws BadRecord for any other mismatch, and WrongTemplate for media
/// that the template does not take.
bool settle_placeholders(const Template& form, Conversation& conversation);

}  // namespace tokenmill
