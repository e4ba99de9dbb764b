#pragma once

#include <cstdint>
#include <optional>

#include "sampling.hpp"
#include "tokenmill/core/hash.hpp"
#include "tokenmill/dataset/digest.hpp"

namespace tokenmill {

/// Makes the documents that a shard would get from records, and keeps only their count and digest.
class DigestSink final : private TokenSink {
 public:
  /// `memory` is the share for a large record.
  DigestSink(const Tokenizer& tokenizer, Encoder& encoder, const Sampling& sampling,
             uint64_t memory)
      : TokenSink(id_bytes_for(tokenizer.vocab_size())), sampling_(sampling) {
    if (sampling.chat) {
      chat_.emplace(*sampling.chat, tokenizer, encoder, sampling.markers, sampling.limit, memory);
    } else {
      TokenSink& sink = *this;
      text_.emplace(encoder, sampling.markers, sampling.limit, memory, sink,
                    [this] { end_document(); });
    }
  }

  /// `input` is the path of the record's file. Throws MemoryShortage if encoding would not fit.
  void add(const Record& record, std::string_view input) {
    Tally ignored;
    if (text_ && !text_->write(record, ignored)) rewind(drained());
    if (!chat_) return;
    for (const Sample& sample :
         chat_->make(record, sampling_.media_folder_of(input), ignored).samples) {
      digest_.add_document(sample.hash(hasher_));
      sample_bytes_ += sample.ids.size() + sample.mask.size();
      ++documents_;
    }
  }

  [[nodiscard]] uint64_t documents() const { return documents_; }
  [[nodiscard]] uint64_t data_bytes() const { return count() * id_bytes() + sample_bytes_; }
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

  const Sampling& sampling_;
  std::optional<TextSampler> text_;
  std::optional<ChatSampler> chat_;
  Hasher hasher_;
  Digest digest_;
  uint64_t documents_ = 0;
  uint64_t sample_bytes_ = 0;
};

}  // namespace tokenmill
