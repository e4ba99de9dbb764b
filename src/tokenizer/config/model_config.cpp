#include "tokenizer/config/model_config.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/numbers.hpp"
#include "tokenizer/formats/formats.hpp"

namespace tokenmill {
namespace {

// In the order in which transformers adds them.
constexpr std::array<std::string_view, 7> kTokenSettings{
    "bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"};

// A token is written as a string, or as an object with its content and flags.
std::string content_of(const JsonTree& token) {
  return (token.type == JsonTree::Type::object ? token["content"] : token).string_or("");
}

AddedToken added_token_of(const JsonTree& token, bool is_special) {
  if (token.type != JsonTree::Type::object) return {token.string(), 0, is_special, !is_special};
  is_special = is_special || token["special"].flag();
  return {token.at("content").string(),
          0,
          is_special,
          token["normalized"].flag(!is_special),
          token["single_word"].flag(),
          token["lstrip"].flag(),
          token["rstrip"].flag()};
}

TokenId declared_id(std::optional<uint64_t> id, std::string_view token) {
  if (id && *id < Vocabulary::kMaxTokens) return static_cast<TokenId>(*id);
  throw MalformedFile("the added token {} has no usable id", json_string(token));
}

ModelConfig::BosAndEos read_bos_and_eos(const SettingsFiles& files) {
  ModelConfig::BosAndEos found;
  for (const JsonTree* file : {&files.tokenizer_config, &files.special_tokens_map}) {
    if (found.bos.empty()) found.bos = content_of((*file)["bos_token"]);
    if (found.eos.empty()) found.eos = content_of((*file)["eos_token"]);
    found.adds_bos = found.adds_bos || (*file)["add_bos_token"].flag();
  }
  const JsonTree& id = files.model_config["eos_token_id"];
  found.eos_id = parse_count(id.children.empty() ? id.text : id.children.front().text);
  return found;
}

void refuse_unsupported_settings(const JsonTree& settings) {
  const auto refuse = [](std::string_view setting) {
    throw Error("the setting {} in {} is not implemented; remove it there", setting,
                kTokenizerConfigFile);
  };
  if (!settings["fast_tokenizer_files"].children.empty()) refuse("fast_tokenizer_files");
  if (settings["sp_model_kwargs"]["enable_sampling"].flag())
    refuse("sp_model_kwargs.enable_sampling");
}

}  // namespace

JsonTree& SettingsFiles::named(std::string_view name) {
  if (name == kTokenizerConfigFile) return tokenizer_config;
  if (name == kSpecialTokensFile) return special_tokens_map;
  return name == kAddedTokensFile ? added_tokens : model_config;
}

ModelConfig::ModelConfig(SettingsFiles files, TokenizerRules rules)
    : rules_(rules), bos_and_eos_(read_bos_and_eos(files)) {
  if (rules == TokenizerRules::first_release) return;
  if (!files.tokenizer_config.is_null()) settings_ = std::move(files.tokenizer_config);
  // added_tokens_decoder replaced the two older files, which transformers then ignores.
  if (!declares_flags()) {
    for (JsonTree& value : files.special_tokens_map.children) {
      const std::string setting = value.key;
      if (value.type == JsonTree::Type::object && value.has("content")) {
        value.set("special", JsonTree::of_flag(true));
        value.set("__type", JsonTree::of_string("AddedToken"));
      }
      const bool is_overridden = value.type == JsonTree::Type::array && settings_.has(setting);
      if (!is_overridden) settings_.set(setting, std::move(value));
    }
  }
  refuse_unsupported_settings(settings_);
  choose_class(files.model_config);
  read_declared_tokens(files.added_tokens);
}

void ModelConfig::choose_class(const JsonTree& model_config) {
  const std::string name =
      settings_["tokenizer_class"].string_or(model_config["tokenizer_class"].text);
  const std::string& model_type = model_config["model_type"].text;
  class_ = &find_tokenizer_class(name, model_type, settings_.has("auto_map"));
  class_name_ = !name.empty() || model_type.empty() ? name : "of model type " + model_type;
}

void ModelConfig::read_declared_tokens(const JsonTree& added_tokens_file) {
  if (declares_flags()) {
    for (const JsonTree& entry : settings_["added_tokens_decoder"].children) {
      AddedToken& token = declared_.emplace_back(added_token_of(entry, false));
      token.id = declared_id(parse_count(entry.key), token.text);
    }
  } else {
    const std::vector<AddedToken> named = named_tokens();
    for (const JsonTree& entry : added_tokens_file.children) {
      const bool is_special = std::ranges::count(named, entry.key, &AddedToken::text) > 0;
      declared_.push_back(
          {entry.key, declared_id(entry.count(), entry.key), is_special, !is_special});
    }
  }
  std::erase_if(declared_, [](const AddedToken& token) { return token.text.empty(); });
  std::ranges::stable_sort(declared_, {}, &AddedToken::id);
}

std::string ModelConfig::token(std::string_view setting) const {
  return settings_.has(setting) ? content_of(settings_[setting])
                                : std::string(class_->default_of(setting));
}

std::vector<AddedToken> ModelConfig::named_tokens() const {
  using Type = JsonTree::Type;
  std::vector<AddedToken> tokens;
  for (const std::string_view setting : kTokenSettings) {
    if (settings_[setting].type == Type::object) {
      tokens.push_back(added_token_of(settings_[setting], true));
    } else {
      tokens.push_back({token(setting), 0, true});
      tokens.back().strips_left = setting == "mask_token" && class_->mask_strips_left;
    }
  }
  // Models also name tokens of their own, such as image_token.
  for (const JsonTree& value : settings_.children) {
    const bool is_token = value.type == Type::string || value.has("content");
    if (is_token && value.key.ends_with("_token") &&
        std::ranges::count(kTokenSettings, value.key) == 0) {
      tokens.push_back(added_token_of(value, true));
    }
  }
  const JsonTree& extra = settings_["extra_special_tokens"];
  const JsonTree& list = extra.children.empty() ? settings_["additional_special_tokens"] : extra;
  for (const JsonTree& value : list.children) tokens.push_back(added_token_of(value, true));
  for (uint64_t i = 0; i < extra_ids(); ++i)
    tokens.push_back({fmt::format("<extra_id_{}>", i), 0, true});
  std::erase_if(tokens, [](const AddedToken& token) { return token.text.empty(); });
  return tokens;
}

std::map<std::string, std::string> ModelConfig::tokens_by_name() const {
  using Type = JsonTree::Type;
  std::map<std::string, std::string> tokens;
  for (const std::string_view setting : kTokenSettings) tokens.emplace(setting, token(setting));
  for (const JsonTree* const object : {&settings_, &settings_["extra_special_tokens"]}) {
    for (const JsonTree& value : object->children) {
      const bool is_token = value.type == Type::string || value.has("content");
      if (is_token && value.key.ends_with("_token")) tokens[value.key] = content_of(value);
    }
  }
  std::erase_if(tokens, [](const auto& entry) { return entry.second.empty(); });
  return tokens;
}

uint64_t ModelConfig::extra_ids() const {
  if (!class_->reads(TokenizerClass::kExtraIds)) return 0;
  const JsonTree& count = settings_["extra_ids"];
  return count.is_null() ? 100 : declared_id(count.count(), "<extra_id_N>");
}

}  // namespace tokenmill
