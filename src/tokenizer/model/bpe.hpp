#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tokenizer/model/word_model.hpp"
#include "tokenizer/split/pair_cuts.hpp"
#include "tokenizer/vocabulary.hpp"

namespace tokenmill {

/// The options of Hugging Face's BPE model.
struct BpeOptions {
  std::vector<MergeTable::Merge> merges;
  /// If unset, a character that is not in the vocabulary is dropped.
  std::optional<TokenId> unknown;
  bool fuse_unknown = false;
  bool byte_fallback = false;
  /// continuing_subword_prefix and end_of_word_suffix.
  std::string prefix;
  std::string suffix;
  /// A word that is in the vocabulary becomes that token without merging.
  bool ignore_merges = false;
  /// The initial symbols are bytes, which the vocabulary writes through kByteToUnicode.
  bool byte_level = false;
  /// A space in the text represents U+2581.
  bool space_is_metaspace = false;
};

/// The vocabulary must outlive the model.
WordModelPtr make_bpe(const Vocabulary& vocabulary, BpeOptions options);

/// What `make_bpe` makes of a byte-level vocabulary with all bytes, and no prefix or suffix.
WordModelPtr make_byte_level_bpe(const Vocabulary& vocabulary, const BpeOptions& options);

/// Whether a byte-level vocabulary has a token for each of the 256 bytes.
bool has_all_bytes(const Vocabulary& vocabulary);

/// Whether cutting a word at any position that no merge spans leaves its ids unchanged.
bool can_cut_words(const Vocabulary& vocabulary, const BpeOptions& options);
PairCuts cuts_in_words(const Vocabulary& vocabulary, const BpeOptions& options);

}  // namespace tokenmill
