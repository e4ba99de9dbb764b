#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tokenizer/model/word_model.hpp"
#include "tokenizer/split/pair_cuts.hpp"
#include "tokenizer/vocabulary.hpp"

namespace tokenmill {

/// BPE by a list of merges, with the options that Hugging Face gives it.
struct BpeOptions {
  std::vector<MergeTable::Merge> merges;
  /// Without it, a character that is no token is dropped.
  std::optional<TokenId> unknown;
  bool fuse_unknown = false;
  bool byte_fallback = false;
  /// Put before all characters of a word but the first, and after the last.
  std::string prefix;
  std::string suffix;
  /// A word that is a token is not merged.
  bool whole_words = false;
  /// The text is taken as bytes, which the vocabulary spells as letters.
  bool byte_level = false;
  /// In the text a space stands for U+2581.
  bool space_is_mark = false;
};

/// The vocabulary must outlive the model.
WordModelPtr make_bpe(const Vocabulary& vocabulary, BpeOptions options);

/// Whether each byte has a token, as a byte-level vocabulary spells it.
bool has_all_bytes(const Vocabulary& vocabulary);

/// Whether a word may be cut wherever no merge reaches across.
bool can_cut_words(const Vocabulary& vocabulary, const BpeOptions& options);
PairCuts cuts_in_words(const Vocabulary& vocabulary, const BpeOptions& options);

}  // namespace tokenmill
