#pragma once

#include <memory>
#include <optional>

#include "tokenizer/spec.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

/// A finished spec plus the search structures built from it. The spec must outlive this object.
struct CompiledSpec {
  CompiledSpec(const TokenizerSpec& finished, bool parse_special);

  const TokenizerSpec& spec;
  AddedTokenFinder raw_tokens;
  AddedTokenFinder normalized_tokens;

  /// For `has_tokens_within_chunks`: the tokens that are searched for in cache misses only, and the
  /// strings that rule out that optimization for a text.
  struct InChunkTokens {
    AddedTokenFinder breaks_and_tabs;
    AddedTokenFinder blockers;
  };
  std::optional<InChunkTokens> in_chunk_tokens;
};

/// Creates the encoder, which is the same for all families. `compiled` must outlive it.
std::unique_ptr<Encoder> make_engine(const CompiledSpec& compiled, const EncoderOptions& options);

}  // namespace tokenmill
