#pragma once

#include <cstdint>

#include "core/position.hpp"
#include "core/text_size.hpp"
#include "dataset/digest.hpp"

namespace tokenmill {

/// A row of this array says what one input gave. Only a shard with text of several inputs has it.
inline constexpr const char* kInputTextsArray = "notes/input_texts";
struct InputText {
  uint64_t input = 0;
  TextSize text;
};

/// All that the index needs to know of a shard. Ranks exchange it as plain bytes.
struct ShardEntry {
  Part part;
  uint64_t file_bytes = 0;
  uint64_t documents = 0;
  uint64_t tokens = 0;
  Digest digest;
  uint64_t format_version = 1;
  /// Zero for conversations, after `curate`, and in shards of version 0.1.
  TextSize text = {};

  bool operator==(const ShardEntry&) const = default;
};

}  // namespace tokenmill
