#pragma once

#include <cstddef>
#include <string>

namespace tokenmill {

/// Up to `max_bytes` of a zlib stream's content, as far as the stream is sound.
std::string inflate_start(std::string stream, size_t max_bytes);

}  // namespace tokenmill
