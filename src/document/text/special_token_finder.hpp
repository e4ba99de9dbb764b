#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "core/byte_search.hpp"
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
      const char second = token.size() > 1 ? token[1] : kAny;
      const auto known = std::ranges::find(starts_, token[0], &Start::bracket);
      if (known == starts_.end()) {
        starts_.push_back({token[0], second});
      } else if (known->second != second) {
        known->second = kAny;
      }
    }
    trie_ = Trie(std::move(entries));
  }

  [[nodiscard]] bool occurs_in(std::string_view text) const {
    for (const Start start : starts_) {
      for (size_t at = 0; (at = start.find(text, at)) != std::string_view::npos; ++at) {
        if (trie_.longest(text.substr(at)).length > 0) return true;
      }
    }
    return false;
  }

 private:
  static constexpr char kAny = '\0';

  struct Start {
    char bracket;
    /// What follows it in all tokens.
    char second;

    [[nodiscard]] size_t find(std::string_view text, size_t from) const {
      return second == kAny ? text.find(bracket, from)
                            : find_byte_pair(text, bracket, second, from);
    }
  };

  std::vector<Start> starts_;
  Trie trie_;
};

}  // namespace tokenmill
