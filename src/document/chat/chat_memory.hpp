#pragma once

// What one conversation takes of the memory share for large records.

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "core/numbers.hpp"
#include "document/chat/media_paths.hpp"
#include "document/chat/renderer.hpp"
#include "input/record.hpp"

namespace tokenmill {

/// What a builder's fixed memory holds of a conversation's texts, and of its ids.
inline constexpr uint64_t kOrdinaryReading = kMiB;
inline constexpr uint64_t kOrdinaryIds = 4 * kMiB;

/// The worst case, a token for each byte, so that a limit which is named does for later steps too.
inline uint64_t memory_for_ids(uint64_t bytes, const Conversation& conversation = {},
                               const MediaTokenCounts& media = {}) {
  constexpr uint64_t kAroundMessage = 32;
  return IdWriter::kMemoryPerId * (bytes + conversation.tools.value_or("").size() +
                                   kAroundMessage * conversation.messages.size() +
                                   std::reduce(media.images.begin(), media.images.end()) +
                                   std::reduce(media.videos.begin(), media.videos.end()));
}

/// What reading the record takes of `share`. Throws MemoryShortage if that is more than there is.
inline uint64_t share_for(const Record& record, uint64_t share) {
  // The messages, twice over for a pair; the text that is being encoded; and the trees of the JSON
  // that lies inside strings, such as a tool call's arguments.
  const uint64_t images = 7 * record.size > kOrdinaryReading
                              ? std::min(record.size, image_bytes_in(*record.fields))
                              : 0;
  const uint64_t text = record.size - images;
  const uint64_t reading = 7 * text + 3 * images + FieldTree::kMemoryPerValue * record.values;
  const uint64_t needed = record.memory + saturating_sub(reading, kOrdinaryReading);
  if (needed <= share) return needed;
  throw MemoryShortage("a record of " + format_size(record.size), needed + memory_for_ids(text));
}

}  // namespace tokenmill
