#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/token_sink.hpp"
#include "tokenizer/pair_set.hpp"
#include "tokenizer/trie.hpp"

namespace tokenmill {

/// A token that is found in the text as a whole, before the model sees the rest.
struct AddedToken {
  std::string text;  // Not empty.
  TokenId id = 0;
  /// Found only with --special-tokens parse.
  bool special = false;
  /// Found in the normalized text.
  bool normalized = false;
  /// Not found next to a letter or digit.
  bool single_word = false;
  /// Takes the white space before it, and after it.
  bool strips_left = false;
  bool strips_right = false;

  /// It is nothing but line ends and tabs.
  [[nodiscard]] bool is_layout() const {
    return text.find_first_not_of(kLayout) == std::string::npos;
  }
  static constexpr std::string_view kLayout = "\t\n\r";
};

/// Finds added tokens as Hugging Face does: the leftmost, and of those the longest.
class AddedTokenFinder {
 public:
  AddedTokenFinder(std::vector<AddedToken> tokens, bool parse_special);

  /// Calls `on_text` and `on_token` in the order of the text. No text is empty.
  template <class OnText, class OnToken>
  void split(std::string_view text, const Kernels& kernels, OnText on_text, OnToken on_token) const;

  /// Whether the text of any token does, whatever its flags.
  [[nodiscard]] bool occurs_in(std::string_view text, const Kernels& kernels) const;

  [[nodiscard]] const CharacterSet& white() const { return white_; }

 private:
  [[nodiscard]] bool counts(const AddedToken& token, std::string_view text, size_t begin) const;

  std::vector<AddedToken> tokens_;  // Empty if none can be found.
  bool parse_special_;
  Trie trie_;
  PairSet starts_;
  CharacterSet white_ = CharacterSet::named("white");
  CharacterSet word_ = CharacterSet::named("rust word");
};

template <class OnText, class OnToken>
void AddedTokenFinder::split(std::string_view text, const Kernels& kernels, OnText on_text,
                             OnToken on_token) const {
  size_t done = 0;
  size_t white_end = 0;  // Of the last run that a token took.
  for (size_t at = 0; !tokens_.empty() && (at = starts_.find(kernels, text, at)) < text.size();) {
    const Trie::Prefix found = trie_.longest(text.substr(at));
    size_t begin = at;
    // A token that does not count still hides those that overlap it.
    at += std::max<size_t>(found.length, 1);
    if (found.length == 0 || !counts(tokens_[found.value], text, begin)) continue;
    const AddedToken& token = tokens_[found.value];
    if (token.strips_left) {
      begin = begin <= done ? done : begin - trailing_run(text.substr(done, begin - done), white_);
    }
    if (token.strips_right && at >= white_end)
      white_end = at + leading_run(text.substr(at), white_);
    if (begin > done) on_text(text.substr(done, begin - done));
    done = token.strips_right ? white_end : at;
    if (begin < done) on_token(token.id);
  }
  if (done < text.size()) on_text(text.substr(done));
}

}  // namespace tokenmill
