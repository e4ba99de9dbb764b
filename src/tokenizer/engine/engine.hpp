#pragma once

#include <memory>
#include <optional>

#include "recipe.hpp"
#include "tokenmill/tokenizer/tokenizer.hpp"

namespace tokenmill {

/// A recipe with what is derived from all of it. The recipe must outlive this.
struct Program {
  Program(const Recipe& finished, bool parse_special);

  const Recipe& recipe;
  AddedTokenFinder raw_tokens;
  AddedTokenFinder normalized_tokens;

  /// If the recipe has tokens within its chunks: those, and what a text must not have besides.
  struct LateTokens {
    AddedTokenFinder layout;
    AddedTokenFinder obstacles;
  };
  std::optional<LateTokens> late_tokens;
};

/// The one encoder for all families. The program must outlive it.
std::unique_ptr<Encoder> make_engine(const Program& program, const EncoderOptions& options);

}  // namespace tokenmill
