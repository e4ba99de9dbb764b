#pragma once

// The ways to run a SentencePiece model. The tuned ones take text as `normalize_as` spells it.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tokenizer/model/word_model.hpp"
#include "tokenizer/normalize/normalizer.hpp"
#include "tokenizer/options.hpp"
#include "tokenizer/sentencepiece/model.hpp"

namespace tokenmill {

/// The library's normalization, with one difference of spelling: where the library writes U+2581
/// this writes a space, also for a U+2581 in the text.
NormalizerPtr normalize_as(const SentencePieceModel& model);

/// A model as both tuned encoders see it.
struct SpelledPieces {
  explicit SpelledPieces(const SentencePieceModel& model);

  /// Writes the unknown id, or the ids of the character's bytes.
  void write_unknown(std::string_view character, IdList& ids) const;

  /// By id. Empty for a piece that normalized text cannot hold or does not match.
  std::vector<std::string> texts;
  TokenId unknown = 0;
  std::vector<TokenId> of_byte;  // Empty without byte fallback.
  bool space_is_mark;
};

WordModelPtr make_scored_bpe(const SentencePieceModel& model, SpelledPieces pieces);
WordModelPtr make_running_unigram(const SentencePieceModel& model, SpelledPieces pieces,
                                  UnigramScoring scoring);

/// The library makes a protobuf message for each token, and a byte can be a token.
inline constexpr uint64_t kLibraryMemoryPerByte = 400;

/// libsentencepiece itself, which takes raw text.
WordModelPtr make_library_model(std::string_view file_bytes, const SentencePieceModel& model);

}  // namespace tokenmill
