#include "tokenizer/config/apply.hpp"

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

// A vocabulary may have an empty token, which an unset name must not find.
std::optional<TokenId> find_named(const TokenizerSpec& spec, std::string_view name) {
  return name.empty() ? std::nullopt : spec.find(name);
}

// The choices of TokenizerRules::first_release.
void choose_by_name(const ModelConfig::BosAndEos& named, bool file_decides_bos,
                    TokenizerSpec& spec) {
  if (const auto bos = find_named(spec, named.bos); named.adds_bos && bos && spec.bos.empty()) {
    if (file_decides_bos) {
      spec.notes.push_back(fmt::format(
          "tokenizer_config.json asks for a BOS, but tokenizer.json adds none, so neither does "
          "--bos auto; for one where no chat template writes it, give --bos '{}'",
          named.bos));
    } else {
      spec.bos = {*bos};
    }
  }
  if (!named.bos.empty()) {
    spec.begin_of_text = spec.find(named.bos);
  } else if (spec.bos.size() == 1) {
    spec.begin_of_text = spec.bos.front();
  } else {
    spec.begin_of_text =
        first_special(spec, {"<s>", "<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<bos>"});
  }
  // If the named EOS is not a token, the EOS stays unknown: any other choice would be a guess.
  if (!named.eos.empty()) {
    spec.eos = spec.find(named.eos);
  } else if (!spec.eos && named.eos_id && *named.eos_id < spec.vocab_size()) {
    spec.eos = static_cast<TokenId>(*named.eos_id);
  } else if (!spec.eos) {
    spec.eos = find_end_of_text(spec);
  }
}

// The token that the folder's class puts before a text. Empty if there is none.
std::string bos_of_class(const ModelConfig& config) {
  const TokenizerClass& type = config.tokenizer_class();
  if (type.reads(TokenizerClass::kSourceLanguage)) {
    if (config["legacy_behaviour"].flag()) return "";
    return config["src_lang"].string_or(type.default_of("src_lang"));
  }
  if (!type.bos.empty()) return config.token(type.bos);
  const bool adds_bos = config["add_bos_token"].flag(type.default_of("add_bos_token") == "true");
  return adds_bos ? config.token("bos_token") : "";
}

void choose_bos_by_class(const ModelConfig& config, bool file_decides_bos, TokenizerSpec& spec) {
  const TokenizerClass& type = config.tokenizer_class();
  const bool is_language = type.reads(TokenizerClass::kSourceLanguage);
  const std::string name = bos_of_class(config);
  if (name.empty()) return;
  const std::optional<TokenId> bos = spec.find(name);
  if (is_language && !bos) {
    throw Error(
        "its source language {} is not a token; correct src_lang in {}, or use the model's "
        "tokenizer.json",
        json_string(name), kTokenizerConfigFile);
  }
  if (!bos || spec.bos == std::vector{*bos}) return;
  if (!file_decides_bos || (is_language && !config["src_lang"].is_null())) {
    spec.bos = {*bos};
    if (config.bos_and_eos().bos.empty()) spec.begin_of_text = bos;
    spec.applied_settings.push_back(fmt::format("BOS {}", *bos));
  } else if (is_language || !type.bos.empty()) {
    spec.notes.push_back(fmt::format(
        "warning: AutoTokenizer in transformers 5 puts {0} before a text, unlike tokenizer.json, "
        "which is followed here; for that BOS, give --bos '{0}'",
        printable(name)));
  }
}

void choose_eos_by_class(const ModelConfig& config, bool file_decides_eos, TokenizerSpec& spec) {
  const std::string_view closing = config.tokenizer_class().eos;
  const bool is_named = !config["eos_token"].is_null();
  const bool class_decides = !closing.empty() && !file_decides_eos;
  if (spec.eos && !is_named && !class_decides) return;
  const std::optional<TokenId> eos =
      find_named(spec, config.token(is_named || closing.empty() ? "eos_token" : closing));
  if (!eos || eos == spec.eos) return;
  spec.eos = eos;
  spec.applied_settings.push_back(fmt::format("EOS {}", *eos));
}

}  // namespace

void choose_bos_and_eos(const ModelConfig& config, ModelFormat format, TokenizerSpec& spec) {
  const bool has_post_processor = format == ModelFormat::hugging_face;
  choose_by_name(config.bos_and_eos(), has_post_processor, spec);
  choose_bos_by_class(config, has_post_processor, spec);
  choose_eos_by_class(config, has_post_processor, spec);
}

std::optional<TokenId> find_end_of_text(const TokenizerSpec& spec) {
  return first_special(
      spec, {"<|endoftext|>", "<|end_of_text|>", "<｜end▁of▁sentence｜>", "<eos>", "</s>"});
}

}  // namespace tokenmill
