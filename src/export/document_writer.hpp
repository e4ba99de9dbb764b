#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/kept_value.hpp"

namespace tokenmill {

struct Amount {
  uint64_t documents = 0;
  uint64_t tokens = 0;

  Amount& operator+=(const Amount& other) {
    documents += other.documents;
    tokens += other.tokens;
    return *this;
  }
};

/// Takes documents one after another, in the order of these methods. Ids and mask may come in
/// several blocks, so a document of any length streams through.
class DocumentWriter {
 public:
  virtual ~DocumentWriter() = default;

  /// `number` counts the documents of all sources.
  virtual void begin_document(uint64_t /*number*/) {}
  /// As the datasets store them.
  virtual void add_ids(std::string_view ids) = 0;
  /// Only if ExportSources::has_masks. Text then gets ones.
  virtual void add_mask(std::string_view /*mask*/) {}
  /// One value for each of ExportSources::field_names, if there are any.
  virtual void add_fields(std::span<const KeptValue> /*values*/) {}
  virtual void end_document(uint64_t /*tokens*/) {}

  /// Only for a format's own writer. A sequence is one document, or with --pack several.
  virtual void end_sequence() {}
};

}  // namespace tokenmill
