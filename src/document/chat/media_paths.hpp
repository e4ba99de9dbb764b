#pragma once

#include "document/chat/conversation.hpp"
#include "document/chat/field_usage.hpp"

namespace tokenmill {

/// These append a file or a list of files to the conversation. In a list of videos, a list is one
/// video's frames. An image may be given by its path, as bytes or in base64, and a video only by
/// its path. They throw BadRecord for anything else.
void add_images(const FieldValue& images, FieldUsage& usage, Conversation& conversation);
void add_videos(const FieldValue& paths, FieldUsage& usage, Conversation& conversation);

/// The same for exactly one image or video.
void add_image(const FieldValue& image, FieldUsage& usage, Conversation& conversation);
void add_video(const FieldValue& video, FieldUsage& usage, Conversation& conversation);

/// About how many bytes of a record are images, which become no text.
uint64_t image_bytes_in(const FieldValue& record);

}  // namespace tokenmill
