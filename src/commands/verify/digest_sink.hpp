#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/masked_document.hpp"
#include "core/numbers.hpp"
#include "dataset/digest.hpp"
#include "document/streaming_sink.hpp"

namespace tokenmill {

/// Keeps only the count and the digest of the documents.
class DigestSink final : public StreamingSink {
 public:
  using StreamingSink::StreamingSink;

  [[nodiscard]] uint64_t documents() const { return documents_; }
  [[nodiscard]] Digest digest() const { return digest_; }

  /// Of the last record. They last as long as that and its builder.
  [[nodiscard]] std::span<const KeptValue> fields() const { return fields_; }

  /// `has_sought` then tells whether some document has this digest on its own.
  void seek(Digest document) { sought_ = document; }
  /// The same for a text that has these ids somewhere, which must not be none.
  void seek_stretch(std::string ids) { stretch_ = std::move(ids); }
  [[nodiscard]] bool has_sought() const { return has_sought_; }

 private:
  void set_fields(std::span<const KeptValue> values) override { fields_ = values; }
  void add_text(std::string_view ids) override {
    hasher_.add(ids);
    if (stretch_.empty()) return;
    recent_ += ids;
    if (::memmem(recent_.data(), recent_.size(), stretch_.data(), stretch_.size()) != nullptr)
      has_sought_ = true;
    recent_.erase(0, saturating_sub(recent_.size(), stretch_.size()));
  }
  void end_text() override { add_hash(hasher_.value()); }
  void add_masked(const MaskedDocument& document) override { add_hash(document.hash(hasher_)); }

  void add_hash(uint64_t hash) {
    digest_.add_document(hash);
    Digest alone;
    alone.add_document(hash);
    if (alone == sought_) has_sought_ = true;
    hasher_.reset();
    ++documents_;
  }

  std::span<const KeptValue> fields_;
  Hasher hasher_;
  Digest digest_;
  uint64_t documents_ = 0;
  std::optional<Digest> sought_;
  std::string stretch_;
  std::string recent_;
  bool has_sought_ = false;
};

}  // namespace tokenmill
