#pragma once

#include <cstdint>

#include "tokenmill/core/hash.hpp"
#include "tokenmill/dataset/digest.hpp"
#include "tokenmill/sample/text_sampler.hpp"

namespace tokenmill {

/// Makes the documents that a shard would get from records, and keeps only their count and digest.
class DigestSink final : private TokenSink {
 public:
  /// `memory` is the share for a large record.
  DigestSink(Encoder& encoder, uint64_t vocab_size, Markers markers, LengthLimit limit,
             uint64_t memory)
      : TokenSink(id_bytes_for(vocab_size)),
        sampler_(encoder, markers, limit, memory, *this, [this] { end_document(); }) {}

  /// Throws MemoryShortage if encoding would not fit.
  void add(const Record& record) {
    Tally ignored;
    if (!sampler_.write(record, ignored)) rewind(drained());
  }

  [[nodiscard]] uint64_t documents() const { return documents_; }
  [[nodiscard]] uint64_t data_bytes() const { return count() * id_bytes(); }
  [[nodiscard]] Digest digest() const { return digest_; }

 private:
  void drain() override {
    hasher_.add(held(drained(), count()));
    discard(count());
  }

  void end_document() {
    drain();
    digest_.add_document(hasher_.value());
    hasher_.reset();
    ++documents_;
  }

  TextSampler sampler_;
  Hasher hasher_;
  Digest digest_;
  uint64_t documents_ = 0;
};

}  // namespace tokenmill
