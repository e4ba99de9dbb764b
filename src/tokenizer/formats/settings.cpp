#include "formats/settings.hpp"

#include "tokenmill/core/numbers.hpp"

namespace tokenmill {

namespace {

std::optional<TokenId> first_special(const Recipe& recipe,
                                     std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const AddedToken* token = recipe.find_added(name);
    if (token != nullptr && token->special) return token->id;
  }
  return {};
}

}  // namespace

void ModelSettings::add(std::string_view name, const JsonTree& file) {
  if (name == "config.json") {
    const JsonTree& id = file["eos_token_id"];
    eos_id_ = parse_count(id.children.empty() ? id.text : id.children.front().text);
    return;
  }
  const auto token = [](const JsonTree& value) {
    return (value.type == JsonTree::Type::object ? value["content"] : value).string_or("");
  };
  if (bos_.empty()) bos_ = token(file["bos_token"]);
  if (eos_.empty()) eos_ = token(file["eos_token"]);
  adds_bos_ = adds_bos_ || file["add_bos_token"].flag();
}

void ModelSettings::apply(bool model_adds_bos, Recipe& recipe) const {
  if (const auto bos = recipe.find(bos_); adds_bos_ && bos && recipe.bos.empty()) {
    if (model_adds_bos) {
      recipe.notes.push_back(fmt::format(
          "tokenizer_config.json asks for a BOS, but tokenizer.json adds none, so neither does "
          "--bos auto; for one, give --bos '{}'",
          bos_));
    } else {
      recipe.bos = {*bos};
    }
  }
  if (!bos_.empty()) {
    recipe.begin_of_text = recipe.find(bos_);
  } else if (recipe.bos.size() == 1) {
    recipe.begin_of_text = recipe.bos.front();
  } else {
    recipe.begin_of_text =
        first_special(recipe, {"<s>", "<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<bos>"});
  }
  // If the EOS that they name is no token, none is known: any other would be a guess.
  if (!eos_.empty()) {
    recipe.eos = recipe.find(eos_);
  } else if (!recipe.eos && eos_id_ && *eos_id_ < recipe.vocab_size()) {
    recipe.eos = static_cast<TokenId>(*eos_id_);
  } else if (!recipe.eos) {
    recipe.eos = find_end_of_text(recipe);
  }
}

std::optional<TokenId> find_end_of_text(const Recipe& recipe) {
  return first_special(
      recipe, {"<|endoftext|>", "<|end_of_text|>", "<｜end▁of▁sentence｜>", "<eos>", "</s>"});
}

}  // namespace tokenmill
