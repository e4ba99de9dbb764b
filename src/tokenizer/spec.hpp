#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tokenizer/added_tokens.hpp"
#include "tokenizer/model/word_model.hpp"
#include "tokenizer/split/cutter.hpp"
#include "tokenizer/vocabulary.hpp"

namespace tokenmill {

/// The decoder's settings: enough to turn ids back into readable text.
struct DecoderOptions {
  bool byte_level = false;
  bool byte_fallback = false;
  bool metaspace = false;
  /// The tokenizer prepends a space, which decoding removes.
  bool leading_space = false;
  /// The prefix of tokens that continue a word ("##") and the suffix of tokens that end one
  /// ("</w>").
  std::optional<std::string> prefix;
  std::string suffix;
};

/// A tokenizer of any family, described as the pipeline that the engine runs:
///
///     added tokens -> normalizers -> normalized added tokens -> stages -> model
///
/// The stages are the pre-tokenizer. The word cache sits before `first_cached_stage`: there
/// `cutter` cuts the text into chunks, and only the cache misses go through the remaining steps.
struct TokenizerSpec {
  TokenizerSpec() = default;
  TokenizerSpec(const TokenizerSpec&) = delete;  // The model refers to the vocabulary.
  TokenizerSpec& operator=(const TokenizerSpec&) = delete;

  /// Places the cache before the first splitting stage if a cutter exists for the stages from there
  /// on. Otherwise places it after the last stage.
  void place_cache();

  /// Follows `place_cache`, once the model is set: makes the cutter also cut inside words, if both
  /// the stages and the model allow that.
  void cut_inside_words();

  /// Adds a token under its existing id, or under the next free id if the token is new.
  void add_token(AddedToken token);
  /// Adds a token under `token.id`.
  void put_token(AddedToken token);

  [[nodiscard]] std::optional<TokenId> find(std::string_view text) const;
  [[nodiscard]] const AddedToken* find_added(std::string_view text) const;
  [[nodiscard]] const std::vector<AddedToken>& added() const { return added_; }
  [[nodiscard]] TokenId vocab_size() const { return std::max(vocabulary.size(), after_added_); }

  std::string family;
  Vocabulary vocabulary;
  std::vector<NormalizerPtr> normalizers;
  std::vector<Stage> stages;
  size_t first_cached_stage = 0;
  CutterPtr cutter;
  /// An optimization for Gemma, which has added tokens for line breaks and tabs. If set, only cache
  /// misses are searched for these tokens. That is exact if no cut falls inside such a token, and
  /// if no step before the cache changes a text that has no other added token and no U+2581. Adding
  /// a token clears the flag.
  bool has_tokens_within_chunks = false;
  WordModelPtr model;
  /// Stands in for the Unigram `model` of a tokenizer.json until `finish_unigram` is called.
  struct PendingUnigram {
    /// The same numbers, as serde_json parses them and correctly rounded.
    std::vector<double> serde_scores;
    std::vector<double> rounded_scores;
    bool byte_fallback = false;
  };
  std::optional<PendingUnigram> pending_unigram;
  /// Set if encoding runs on the reference library. Names the library and the reason.
  std::optional<std::string> library;

  std::optional<TokenId> unknown;
  /// Consecutive unknown tokens are fused into one, also across chunks.
  bool fuse_unknown = false;
  /// The ids that the reference tokenizer puts before a text by default, and the EOS.
  std::vector<TokenId> bos;
  std::optional<TokenId> eos;
  /// The BOS that a chat template uses, even if the reference adds none by default.
  std::optional<TokenId> begin_of_text;
  DecoderOptions decoder;
  std::vector<std::string> notes;
  /// One line for each way in which the ids differ from those of TokenizerRules::first_release. A
  /// job records the hash of these lines, so their wording must never change.
  std::vector<std::string> applied_settings;

 private:
  std::vector<AddedToken> added_;
  std::unordered_map<std::string, size_t> added_by_text_;
  TokenId after_added_ = 0;
};

}  // namespace tokenmill
