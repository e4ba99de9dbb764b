#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "document/chat/chat_options.hpp"
#include "document/media/image_size.hpp"

namespace tokenmill {

/// Time, height and width in patches.
using Grid = std::array<uint32_t, 3>;

/// Of a picture, or of a video with `frames` frames, once the trainer has brought it within
/// `limit` and the processor has resized it. Unset if a side would vanish, or the processor would
/// refuse the shape. With a model's own processor, `limit` is not used.
std::optional<Grid> grid_of(PictureSize size, std::optional<uint64_t> frames, PixelRange limit,
                            const MediaProcessor& processor);

uint64_t tokens_of(Grid grid, const MediaProcessor& processor);

}  // namespace tokenmill
