#pragma once

#include "document/chat/conversation.hpp"
#include "document/chat/template.hpp"

namespace tokenmill {

/// Makes sure that each image and video has its placeholder. If there are none at all they are put
/// first, and it returns true. Throws BadRecord for any other mismatch, and WrongTemplate for media
/// that the template does not take.
///
/// With `keeps_literal_tags`, tags that follow the last file's placeholder may be left over. They
/// are text.
bool settle_placeholders(const Template& form, Conversation& conversation,
                         bool keeps_literal_tags = false);

}  // namespace tokenmill
