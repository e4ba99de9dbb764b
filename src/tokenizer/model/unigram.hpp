#pragma once

#include <optional>
#include <vector>

#include "tokenizer/model/word_model.hpp"
#include "tokenizer/vocabulary.hpp"

namespace tokenmill {

/// Hugging Face's Unigram: an independent Viterbi search per word, in double precision. The
/// vocabulary must outlive the model.
WordModelPtr make_unigram(const Vocabulary& vocabulary, std::vector<double> scores,
                          std::optional<TokenId> unknown, bool byte_fallback);

}  // namespace tokenmill
