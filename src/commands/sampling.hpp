#pragma once

#include <cstdint>
#include <optional>

#include "document/chat/chat_document_builder.hpp"

namespace tokenmill {

/// All that turns records into documents, beside an encoder.
struct Sampling {
  /// What a sampler takes beside the share for a large record.
  [[nodiscard]] uint64_t memory() const {
    return chat ? ChatDocumentBuilder::kFixedMemory : TextDocumentBuilder::memory_for(limit);
  }

  /// Where the media of an input lie.
  [[nodiscard]] fs::path media_folder_of(std::string_view input) const {
    return media_folder.empty() ? fs::path(input).parent_path() : media_folder;
  }

  Markers markers;
  LengthLimit limit;
  std::optional<ChatOptions> chat;
  fs::path media_folder;
};

}  // namespace tokenmill
