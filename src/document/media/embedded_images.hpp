#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "core/masked_document.hpp"
#include "core/numbers.hpp"
#include "document/chat/conversation.hpp"
#include "input/source_span.hpp"

namespace tokenmill {

/// Names the images that lie inside one record.
class EmbeddedImages {
 public:
  /// A trainer decompresses a whole page of Parquet for one image, so a page may be this large.
  static constexpr uint64_t kMaxPage = 64 * kMiB;

  explicit EmbeddedImages(std::span<const SourceSpan> spans) : spans_(spans) {}

  /// The image's file. Throws BadRecord for wrong base64.
  static std::string content_of(const Image& image);

  /// "input://...", which says where the input has the image. Throws CopyNeeded if a trainer could
  /// not read it from there cheaply.
  std::string reference_to(const Image& image, std::string_view content);

 private:
  struct Found {
    FilePlace place;
    uint64_t length = 0;
  };

  std::optional<Found> find(const Image& image);
  void index_base64(const SourceSpan& span);

  std::span<const SourceSpan> spans_;
  bool is_indexed_ = false;
  std::unordered_map<uint64_t, Found> base64_by_hash_;
};

}  // namespace tokenmill
