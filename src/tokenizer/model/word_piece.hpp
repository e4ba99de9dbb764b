#pragma once

#include <cstdint>
#include <string_view>

#include "tokenizer/model/word_model.hpp"
#include "tokenizer/vocabulary.hpp"

namespace tokenmill {

/// WordPiece: greedy longest match, with `prefix` on every token but the first. A word that is too
/// long or cannot be matched completely becomes one unknown token.
WordModelPtr make_word_piece(const Vocabulary& vocabulary, std::string_view prefix, TokenId unknown,
                             uint64_t max_characters);

}  // namespace tokenmill
