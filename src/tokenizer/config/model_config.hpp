#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokenizer/added_tokens.hpp"
#include "tokenizer/config/tokenizer_class.hpp"
#include "tokenizer/formats/json_tree.hpp"
#include "tokenizer/source.hpp"

namespace tokenmill {

/// The parsed settings files of a model folder. A missing file is null.
struct SettingsFiles {
  /// `name` is one of the four file names.
  JsonTree& named(std::string_view name);

  JsonTree tokenizer_config;
  JsonTree special_tokens_map;
  JsonTree added_tokens;
  JsonTree model_config;
};

/// A model folder's settings, combined as AutoTokenizer combines them.
class ModelConfig {
 public:
  /// The only settings that TokenizerRules::first_release reads.
  struct BosAndEos {
    std::string bos;
    std::string eos;
    bool adds_bos = false;
    std::optional<uint64_t> eos_id;
  };

  /// No settings at all.
  ModelConfig() = default;
  /// Under TokenizerRules::first_release, everything but `bos_and_eos` is empty.
  ModelConfig(SettingsFiles files, TokenizerRules rules);

  [[nodiscard]] TokenizerRules rules() const { return rules_; }
  [[nodiscard]] const BosAndEos& bos_and_eos() const { return bos_and_eos_; }

  /// tokenizer_config.json, with special_tokens_map.json merged in where transformers reads that.
  [[nodiscard]] const JsonTree& settings() const { return settings_; }
  /// Null if the setting is missing.
  const JsonTree& operator[](std::string_view setting) const { return settings_[setting]; }
  /// The token that a setting such as "eos_token" names, or else the class's default. May be empty.
  [[nodiscard]] std::string token(std::string_view setting) const;

  [[nodiscard]] const TokenizerClass& tokenizer_class() const { return *class_; }
  /// The class or model type as the folder names it, for messages. Empty if it names neither.
  [[nodiscard]] const std::string& class_name() const { return class_name_; }
  void use_generic_class() { class_ = &generic_tokenizer_class(); }

  /// The added tokens that the folder lists with ids, in the order of those ids.
  [[nodiscard]] std::span<const AddedToken> declared_tokens() const { return declared_; }
  /// Whether their flags override those in a tokenizer.json.
  [[nodiscard]] bool declares_flags() const { return settings_.has("added_tokens_decoder"); }
  /// The special tokens that settings name without ids, in the order in which they are added.
  [[nodiscard]] std::vector<AddedToken> named_tokens() const;
  /// The texts of the tokens that have a setting of their own, which a chat template can read.
  [[nodiscard]] std::map<std::string, std::string> tokens_by_name() const;
  /// How many <extra_id_N> tokens the class adds.
  [[nodiscard]] uint64_t extra_ids() const;

 private:
  void choose_class(const JsonTree& model_config);
  void read_declared_tokens(const JsonTree& added_tokens_file);

  TokenizerRules rules_ = TokenizerRules::current;
  BosAndEos bos_and_eos_;
  JsonTree settings_ = JsonTree::empty_object();
  const TokenizerClass* class_ = &generic_tokenizer_class();
  std::string class_name_;
  std::vector<AddedToken> declared_;
};

}  // namespace tokenmill
