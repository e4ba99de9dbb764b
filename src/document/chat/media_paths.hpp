#pragma once

#include "document/chat/conversation.hpp"
#include "document/chat/field_usage.hpp"

namespace tokenmill {

/// These append a path or a list of paths to the conversation. In a list of videos, a list is one
/// video's frames. They throw BadRecord for media that is not given by its path.
void add_images(const FieldValue& paths, FieldUsage& usage, Conversation& conversation);
void add_videos(const FieldValue& paths, FieldUsage& usage, Conversation& conversation);

/// The same for exactly one image or video.
void add_image(const FieldValue& path, FieldUsage& usage, Conversation& conversation);
void add_video(const FieldValue& video, FieldUsage& usage, Conversation& conversation);

}  // namespace tokenmill
