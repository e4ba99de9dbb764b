#pragma once

#include <string>
#include <string_view>

#include "tokenizer/config/model_config.hpp"
#include "tokenizer/spec.hpp"

namespace tokenmill {

/// The key that marks a tokenizer_config.json as the output of `config_with_added_tokens`.
inline constexpr std::string_view kEditedByKey = "edited_by";

/// The folder's tokenizer_config.json, with every added token of `spec` declared in it. With this
/// file AutoTokenizer knows the tokens that options added, although the model's file is unchanged.
std::string config_with_added_tokens(const ModelConfig& config, const TokenizerSpec& spec);

}  // namespace tokenmill
