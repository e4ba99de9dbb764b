#pragma once

#include <sentencepiece_processor.h>

#include <vector>

#include "sentencepiece/normalizer.hpp"
#include "tokenmill/tokenizer/encoder.hpp"

namespace tokenmill {

/// libsentencepiece itself, for the models that the tuned encoder does not take.
class LibraryEncoder final : public Encoder {
 public:
  /// The library makes a protobuf message for each token, and a byte can be a token.
  static constexpr uint64_t kMemoryPerByte = 400;

  LibraryEncoder(const sentencepiece::SentencePieceProcessor& library, const Normalizer& normalizer)
      : library_(library), normalizer_(normalizer) {}

  uint64_t encode(std::string_view text, TokenSink& sink) override;
  [[nodiscard]] uint64_t memory_for(std::string_view text) const override;

 private:
  const sentencepiece::SentencePieceProcessor& library_;
  const Normalizer& normalizer_;
};

}  // namespace tokenmill
