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

/// How tokens spell text, as far as showing a document needs it.
struct Spelling {
  bool byte_level = false;
  bool byte_fallback = false;
  bool space_mark = false;
  /// The first space was put there by the tokenizer.
  bool leading_space = false;
  /// Starts the tokens that go on with a word; ends those that end one.
  std::optional<std::string> prefix;
  std::string suffix;
};

/// A tokenizer of any family, as the steps that the engine takes:
///
///     added tokens -> normalizers -> normalized added tokens -> stages -> model
///
/// The cache sits at `first_cached_stage`. What reaches it is cut into chunks by `cutter`, and only
/// the chunks that it lacks go through the rest.
struct TokenizerSpec {
  TokenizerSpec() = default;
  TokenizerSpec(const TokenizerSpec&) = delete;  // The model refers to the vocabulary.
  TokenizerSpec& operator=(const TokenizerSpec&) = delete;

  /// Puts the cache before the first stage that splits if a cutter is known for that, and else
  /// after the last stage.
  void place_cache();

  /// Gives the token the id that it already has, or else the next free one.
  void add_token(AddedToken token);
  /// With the id that it is given.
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
  /// Gemma has added tokens for line ends and tabs. This is set if no cut falls inside those, and
  /// nothing else happens before the cache to a text with no other added token and no U+2581. The
  /// search for them can then be left to the chunks that the cache lacks. Adding a token unsets it.
  bool has_tokens_within_chunks = false;
  WordModelPtr model;
  /// Set if the model is the reference library, and says which and why.
  std::optional<std::string> library;

  std::optional<TokenId> unknown;
  /// Neighbouring unknowns are one, also across cuts.
  bool fuse_unknown = false;
  /// What the reference puts before a text, and the token that ends one.
  std::vector<TokenId> bos;
  std::optional<TokenId> eos;
  /// What a chat template takes for the BOS.
  std::optional<TokenId> begin_of_text;
  Spelling spelling;
  std::vector<std::string> notes;

 private:
  std::vector<AddedToken> added_;
  std::unordered_map<std::string, size_t> added_by_text_;
  TokenId after_added_ = 0;
};

}  // namespace tokenmill
