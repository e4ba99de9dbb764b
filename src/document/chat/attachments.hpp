#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "document/chat/conversation.hpp"
#include "input/record.hpp"

namespace tokenmill {

/// Gives a conversation the images of its WebDataset sample. An image that it names is the member
/// of that name, and else the next member that is left. A conversation that names none gets them
/// all. The names of the members that stay unused are added to `unused`. Throws BadRecord.
void attach_images(std::span<const Attachment> members, Conversation& conversation,
                   std::vector<std::string_view>& unused);

}  // namespace tokenmill
