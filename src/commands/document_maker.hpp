#pragma once

#include <cstdint>
#include <optional>

#include "commands/sampling.hpp"

namespace tokenmill {

/// Makes the documents that a shard would get from records, and gives them to a subclass.
class DocumentMaker : private TokenSink {
 public:
  /// `memory` is the share for a large record.
  DocumentMaker(const Tokenizer& tokenizer, Encoder& encoder, const Sampling& sampling,
                uint64_t memory)
      : TokenSink(id_bytes_for(tokenizer.vocab_size())), sampling_(sampling) {
    if (sampling.chat) {
      chat_.emplace(*sampling.chat, tokenizer, encoder, sampling.markers, sampling.limit, memory);
      return;
    }
    TokenSink& sink = *this;
    text_.emplace(encoder, sampling.markers, sampling.limit, memory, sink, [this] {
      drain();
      end_text();
    });
  }

  using TokenSink::id_bytes;

  /// `input` is the path of the record's file. Returns what is wrong with a bad record. Throws
  /// MemoryShortage if encoding would not fit.
  std::string_view add(const Record& record, std::string_view input, Tally& tally) {
    if (text_) {
      if (!text_->write(record, tally)) rewind(drained());
      return record.problem;
    }
    const auto& outcome = chat_.value().make(record, sampling_.media_folder_of(input), tally);
    for (const MaskedDocument& sample : outcome.samples) take_sample(sample);
    return outcome.problem;
  }

 protected:
  /// A document of text comes in pieces, as stored, and a conversation whole.
  virtual void take_text(std::string_view ids) = 0;
  virtual void end_text() = 0;
  virtual void take_sample(const MaskedDocument& sample) = 0;

 private:
  void drain() final {
    take_text(held(drained(), count()));
    discard(count());
  }

  const Sampling& sampling_;
  std::optional<TextDocumentBuilder> text_;
  std::optional<ChatDocumentBuilder> chat_;
};

}  // namespace tokenmill
