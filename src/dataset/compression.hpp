#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/numbers.hpp"

namespace tokenmill {

/// Of a shard's ids and mask.
enum class Compression : uint8_t { none, gzip };
inline constexpr std::array<std::string_view, 2> kCompressionNames{"none", "gzip"};

/// What writing takes beside the writer's own memory: a chunk, its copies, and the deflater's
/// tables.
constexpr uint64_t memory_for(Compression compression) {
  return compression == Compression::none ? 0 : 3 * kMiB;
}

/// What these elements would take in a compressed shard.
uint64_t compressed_size(std::string_view bytes, size_t element_bytes);

}  // namespace tokenmill
