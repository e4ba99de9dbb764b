#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/token_sink.hpp"
#include "tokenizer/pair_set.hpp"
#include "tokenizer/trie.hpp"

namespace tokenmill {

/// A token that is matched in the text as a whole string, before the model sees the remaining text.
struct AddedToken {
  std::string text;  // Not empty.
  TokenId id = 0;
  /// Matched only with --special-tokens parse.
  bool special = false;
  /// Matched after normalization instead of in the raw text.
  bool normalized = false;
  /// Not matched next to a letter or digit.
  bool single_word = false;
  /// Consumes the whitespace on that side (Hugging Face's lstrip and rstrip).
  bool strips_left = false;
  bool strips_right = false;

  bool operator==(const AddedToken&) const = default;

  /// Whether the token consists only of line breaks and tabs.
  [[nodiscard]] bool is_breaks_and_tabs() const {
    return text.find_first_not_of(kBreaksAndTabs) == std::string::npos;
  }
  static constexpr std::string_view kBreaksAndTabs = "\t\n\r";
};

/// Finds added tokens by leftmost-longest matching, as Hugging Face does.
class AddedTokenFinder {
 public:
  AddedTokenFinder(std::vector<AddedToken> tokens, bool parse_special);

  /// Calls `on_text` and `on_token` in text order. `on_text` never gets an empty string.
  template <class OnText, class OnToken>
  void split(std::string_view text, const Kernels& kernels, OnText on_text, OnToken on_token) const;

  /// Whether `text` contains any token's string, ignoring the tokens' flags.
  [[nodiscard]] bool occurs_in(std::string_view text, const Kernels& kernels) const;

  [[nodiscard]] const CharacterSet& white() const { return white_; }

 private:
  [[nodiscard]] bool accepts(const AddedToken& token, std::string_view text, size_t begin) const;

  std::vector<AddedToken> tokens_;  // Empty if no token can ever match.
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
  size_t white_end = 0;  // The end of the last whitespace run that a token consumed.
  for (size_t at = 0; !tokens_.empty() && (at = starts_.find(kernels, text, at)) < text.size();) {
    const Trie::Prefix found = trie_.longest(text.substr(at));
    size_t begin = at;
    // A rejected match still hides the tokens that overlap it.
    at += std::max<size_t>(found.length, 1);
    if (found.length == 0 || !accepts(tokens_[found.value], text, begin)) continue;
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
