#include "tokenizer/config/saved_config.hpp"

#include <map>
#include <utility>

namespace tokenmill {
namespace {

JsonTree decoder_entry(TokenId id, const AddedToken& token) {
  JsonTree entry = JsonTree::empty_object();
  entry.key = std::to_string(id);
  entry.set("content", JsonTree::of_string(token.text));
  entry.set("lstrip", JsonTree::of_flag(token.strips_left));
  entry.set("normalized", JsonTree::of_flag(token.normalized));
  entry.set("rstrip", JsonTree::of_flag(token.strips_right));
  entry.set("single_word", JsonTree::of_flag(token.single_word));
  entry.set("special", JsonTree::of_flag(token.special));
  return entry;
}

}  // namespace

std::string config_with_added_tokens(const ModelConfig& config, const TokenizerSpec& spec) {
  // The spec lacks the declared tokens that could not affect ids.
  std::map<TokenId, const AddedToken*> tokens;
  for (const AddedToken& token : config.declared_tokens()) {
    tokens[spec.find(token.text).value_or(token.id)] = &token;
  }
  for (const AddedToken& token : spec.added()) tokens[token.id] = &token;
  JsonTree decoder = JsonTree::empty_object();
  for (const auto& [id, token] : tokens) decoder.children.push_back(decoder_entry(id, *token));

  JsonTree file = config.settings();
  file.set("added_tokens_decoder", std::move(decoder));
  if (config.class_name().empty()) {
    file.set("tokenizer_class", JsonTree::of_string("PreTrainedTokenizerFast"));
  }
  file.set(kEditedByKey, JsonTree::of_string("tokenmill"));
  return file.dump() + '\n';
}

}  // namespace tokenmill
