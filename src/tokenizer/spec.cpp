#include "tokenizer/spec.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"

namespace tokenmill {

void TokenizerSpec::place_cache() {
  const auto splits = [](const Stage& stage) { return stage.matcher != nullptr; };
  const auto first = std::find_if(stages.begin(), stages.end(), splits);
  cutter = cutter_for({first, stages.end()});
  first_cached_stage = cutter ? static_cast<size_t>(first - stages.begin()) : stages.size();
}

void TokenizerSpec::cut_inside_words() {
  if (!cutter || !may_cut_letters(std::span(stages).subspan(first_cached_stage))) return;
  if (std::optional<WideCuts> cuts = model->wide_cuts()) cutter->add_cuts(std::move(*cuts));
}

void TokenizerSpec::add_token(AddedToken token) {
  token.id = find(token.text).value_or(vocab_size());
  put_token(std::move(token));
}

void TokenizerSpec::put_token(AddedToken token) {
  if (token.id >= Vocabulary::kMaxTokens) throw Error("it has too many added tokens");
  has_tokens_within_chunks = false;
  after_added_ = std::max(after_added_, token.id + 1);
  const auto [place, is_new] = added_by_text_.emplace(token.text, added_.size());
  if (is_new) added_.emplace_back();
  token.special = token.special || added_[place->second].special;
  added_[place->second] = std::move(token);
}

const AddedToken* TokenizerSpec::find_added(std::string_view text) const {
  const auto found = added_by_text_.find(std::string(text));
  return found == added_by_text_.end() ? nullptr : &added_[found->second];
}

std::optional<TokenId> TokenizerSpec::find(std::string_view text) const {
  const AddedToken* token = find_added(text);
  return token != nullptr ? token->id : vocabulary.find(text);
}

}  // namespace tokenmill
