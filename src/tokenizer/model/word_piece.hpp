#pragma once

#include <cstdint>
#include <string_view>

#include "tokenizer/model/word_model.hpp"
#include "tokenizer/vocabulary.hpp"

namespace tokenmill {

/// Takes the longest token again and again, all but the first with `prefix`. A word that is too
/// long, or of which a part fits no token, is unknown as a whole.
WordModelPtr make_word_piece(const Vocabulary& vocabulary, std::string_view prefix, TokenId unknown,
                             uint64_t max_characters);

}  // namespace tokenmill
