#include "tokenizer/added_tokens.hpp"

#include <utility>

#include "core/utf8.hpp"

namespace tokenmill {

AddedTokenFinder::AddedTokenFinder(std::vector<AddedToken> tokens, bool parse_special)
    : tokens_(std::move(tokens)), parse_special_(parse_special) {
  const auto is_special = [](const AddedToken& token) { return token.special; };
  if (!parse_special && std::all_of(tokens_.begin(), tokens_.end(), is_special)) tokens_.clear();
  std::vector<Trie::Entry> entries;
  for (const AddedToken& token : tokens_) {
    entries.push_back({token.text, static_cast<uint32_t>(entries.size())});
    starts_.add(token.text);
  }
  trie_ = Trie(std::move(entries));
}

bool AddedTokenFinder::occurs_in(std::string_view text, const Kernels& kernels) const {
  for (size_t at = 0; (at = starts_.find(kernels, text, at)) < text.size(); ++at) {
    if (trie_.longest(text.substr(at)).length > 0) return true;
  }
  return false;
}

bool AddedTokenFinder::accepts(const AddedToken& token, std::string_view text, size_t begin) const {
  if (token.special && !parse_special_) return false;
  if (!token.single_word) return true;
  std::string_view before = text.substr(0, begin);
  std::string_view after = text.substr(begin + token.text.size());
  return (before.empty() || !word_.has(take_last_character(before))) &&
         (after.empty() || !word_.has(take_character(after)));
}

}  // namespace tokenmill
