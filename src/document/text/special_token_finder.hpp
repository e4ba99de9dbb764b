#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tokenizer/trie.hpp"

namespace tokenmill {

/// Tells whether a text spells out a special token such as <|im_start|> or [INST].
///
/// It sees every record, so it must cost almost nothing: memchr looks for an opening bracket, and
/// only there is the trie asked. A special token that starts with another character is not found.
class SpecialTokenFinder {
 public:
  explicit SpecialTokenFinder(const std::vector<std::string_view>& tokens) {
    std::vector<Trie::Entry> entries;
    for (const std::string_view token : tokens) {
      if (!token.starts_with('<') && !token.starts_with('[')) continue;
      entries.push_back({token, 0});
      if (brackets_.find(token.front()) == std::string::npos) brackets_ += token.front();
    }
    trie_ = Trie(std::move(entries));
  }

  [[nodiscard]] bool occurs_in(std::string_view text) const {
    for (const char bracket : brackets_) {
      for (size_t at = 0; (at = text.find(bracket, at)) != std::string_view::npos; ++at) {
        if (trie_.longest(text.substr(at)).length > 0) return true;
      }
    }
    return false;
  }

 private:
  std::string brackets_;
  Trie trie_;
};

}  // namespace tokenmill
