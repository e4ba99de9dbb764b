#pragma once

#include <string>
#include <string_view>

#include "tokenizer/formats/json_tree.hpp"
#include "tokenizer/spec.hpp"

namespace tokenmill {

/// What the files beside a model say of its BOS and EOS.
class ModelSettings {
 public:
  /// `name` is one of kSettingsFileNames. The file added first wins.
  void add(std::string_view name, const JsonTree& file);

  /// With `model_adds_bos` the model's own file decides on the BOS, as a tokenizer.json does.
  void apply(bool model_adds_bos, TokenizerSpec& spec) const;

 private:
  std::string bos_;
  std::string eos_;
  bool adds_bos_ = false;
  std::optional<uint64_t> eos_id_;
};

/// The special token that has one of the usual names for the end of a text.
std::optional<TokenId> find_end_of_text(const TokenizerSpec& spec);

}  // namespace tokenmill
