#pragma once

#include <cstdint>

#include "core/position.hpp"
#include "dataset/digest.hpp"

namespace tokenmill {

/// All that the index needs to know of a shard. Ranks exchange it as plain bytes.
struct ShardEntry {
  Part part;
  uint64_t file_bytes = 0;
  uint64_t documents = 0;
  uint64_t tokens = 0;
  Digest digest;
  uint64_t format_version = 1;

  bool operator==(const ShardEntry&) const = default;
};

}  // namespace tokenmill
