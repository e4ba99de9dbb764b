#pragma once

// The encoders for a SentencePiece model. The tuned encoders expect the output of `normalize_as`.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tokenizer/model/word_model.hpp"
#include "tokenizer/normalize/normalizer.hpp"
#include "tokenizer/options.hpp"
#include "tokenizer/sentencepiece/model.hpp"

namespace tokenmill {

/// The library's normalization, except that the output has a space wherever the library's has
/// U+2581, including a U+2581 from the input.
NormalizerPtr normalize_as(const SentencePieceModel& model);

/// The pieces of a model, in the form that both tuned encoders use.
struct PieceTable {
  explicit PieceTable(const SentencePieceModel& model);

  /// Writes the unknown id, or the ids of the character's bytes.
  void write_unknown(std::string_view character, IdList& ids) const;

  /// Indexed by id. Empty for a piece that can never match normalized text.
  std::vector<std::string> texts;
  TokenId unknown = 0;
  std::vector<TokenId> of_byte;  // Empty without byte fallback.
  bool space_is_metaspace;
};

WordModelPtr make_scored_bpe(const SentencePieceModel& model, PieceTable pieces);
WordModelPtr make_running_unigram(const SentencePieceModel& model, PieceTable pieces,
                                  UnigramScoring scoring);

/// The library creates a protobuf message per token, and every byte can be a token.
inline constexpr uint64_t kLibraryMemoryPerByte = 400;

/// libsentencepiece itself, which takes raw text.
WordModelPtr make_library_model(std::string_view file_bytes, const SentencePieceModel& model);

}  // namespace tokenmill
