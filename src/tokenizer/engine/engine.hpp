#pragma once

#include <memory>
#include <optional>

#include "tokenizer/spec.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

/// A spec with what is derived from all of it. The spec must outlive this.
struct Program {
  Program(const TokenizerSpec& finished, bool parse_special);

  const TokenizerSpec& spec;
  AddedTokenFinder raw_tokens;
  AddedTokenFinder normalized_tokens;

  /// If the spec has tokens within its chunks: those, and what a text must not have besides.
  struct LateTokens {
    AddedTokenFinder layout;
    AddedTokenFinder obstacles;
  };
  std::optional<LateTokens> late_tokens;
};

/// The one encoder for all families. The program must outlive it.
std::unique_ptr<Encoder> make_engine(const Program& program, const EncoderOptions& options);

}  // namespace tokenmill
