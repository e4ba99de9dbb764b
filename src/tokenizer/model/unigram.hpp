#pragma once

#include <optional>
#include <vector>

#include "tokenizer/model/word_model.hpp"
#include "tokenizer/vocabulary.hpp"

namespace tokenmill {

/// Unigram as Hugging Face has it: each word is searched on its own, in double precision. The
/// vocabulary must outlive the model.
WordModelPtr make_unigram(const Vocabulary& vocabulary, std::vector<double> scores,
                          std::optional<TokenId> unknown, bool byte_fallback);

}  // namespace tokenmill
