#pragma once

#include <cstdint>

#include "commands/document_maker.hpp"
#include "core/hash.hpp"
#include "dataset/digest.hpp"

namespace tokenmill {

/// Keeps only the count and the digest of the documents.
class DigestSink final : public DocumentMaker {
 public:
  using DocumentMaker::DocumentMaker;

  [[nodiscard]] uint64_t documents() const { return documents_; }
  [[nodiscard]] Digest digest() const { return digest_; }

 private:
  void take_text(std::string_view ids) override { hasher_.add(ids); }
  void end_text() override { add_hash(hasher_.value()); }
  void take_sample(const MaskedDocument& sample) override { add_hash(sample.hash(hasher_)); }

  void add_hash(uint64_t hash) {
    digest_.add_document(hash);
    hasher_.reset();
    ++documents_;
  }

  Hasher hasher_;
  Digest digest_;
  uint64_t documents_ = 0;
};

}  // namespace tokenmill
