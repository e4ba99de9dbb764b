#include <utility>

#include "tokenizer/config/apply.hpp"
#include "tokenizer/model/unigram.hpp"

namespace tokenmill {

// A class that transformers rebuilds gets its scores from Python's JSON parser, which rounds
// correctly. tokenizers' own parser can be one ULP off, and so breaks some ties differently.
//
// A tokenizer.json given on its own keeps tokenizers' scores, unless a setting changes its ids
// anyway. The dataset's copy is a folder, and with a settings hash it must give the same ids again.
void finish_unigram(const ModelConfig& config, bool is_folder, TokenizerSpec& spec) {
  if (!spec.pending_unigram) return;
  auto [scores, rounded_scores, byte_fallback] = *std::exchange(spec.pending_unigram, std::nullopt);
  const bool is_rebuilt = &config.tokenizer_class() != &generic_tokenizer_class();
  if (is_rebuilt && (is_folder || !spec.applied_settings.empty()) && rounded_scores != scores) {
    scores = std::move(rounded_scores);
    spec.applied_settings.emplace_back("rounded scores");
  }
  spec.model = make_unigram(spec.vocabulary, std::move(scores), spec.unknown, byte_fallback);
}

}  // namespace tokenmill
