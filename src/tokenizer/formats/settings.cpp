#include "tokenizer/formats/settings.hpp"

#include "core/numbers.hpp"

namespace tokenmill {

namespace {

std::optional<TokenId> first_special(const TokenizerSpec& spec,
                                     std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const AddedToken* token = spec.find_added(name);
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

void ModelSettings::apply(bool model_adds_bos, TokenizerSpec& spec) const {
  if (const auto bos = spec.find(bos_); adds_bos_ && bos && spec.bos.empty()) {
    if (model_adds_bos) {
      spec.notes.push_back(fmt::format(
          "tokenizer_config.json asks for a BOS, but tokenizer.json adds none, so neither does "
          "--bos auto; for one, give --bos '{}'",
          bos_));
    } else {
      spec.bos = {*bos};
    }
  }
  if (!bos_.empty()) {
    spec.begin_of_text = spec.find(bos_);
  } else if (spec.bos.size() == 1) {
    spec.begin_of_text = spec.bos.front();
  } else {
    spec.begin_of_text =
        first_special(spec, {"<s>", "<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<bos>"});
  }
  // If the EOS that they name is no token, none is known: any other would be a guess.
  if (!eos_.empty()) {
    spec.eos = spec.find(eos_);
  } else if (!spec.eos && eos_id_ && *eos_id_ < spec.vocab_size()) {
    spec.eos = static_cast<TokenId>(*eos_id_);
  } else if (!spec.eos) {
    spec.eos = find_end_of_text(spec);
  }
}

std::optional<TokenId> find_end_of_text(const TokenizerSpec& spec) {
  return first_special(
      spec, {"<|endoftext|>", "<|end_of_text|>", "<｜end▁of▁sentence｜>", "<eos>", "</s>"});
}

}  // namespace tokenmill
