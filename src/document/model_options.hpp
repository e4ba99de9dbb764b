#pragma once

#include <optional>
#include <string>

#include "core/length_limit.hpp"
#include "document/chat/chat_options.hpp"
#include "filter/selection_options.hpp"
#include "options/option_values.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

/// The tokenizer, and how records become documents with it.
struct ModelOptions {
  fs::path tokenizer;
  TokenizerOptions tokenizing;
  EncoderOptions encoder;
  /// "auto", "none" or a token.
  std::string bos = "auto";
  std::string eos = "auto";
  LengthLimit limit;
  SelectionOptions selection;
  /// Set if the records are conversations.
  std::optional<ChatOptions> chat;
  /// Empty for the folder of each input.
  fs::path media_folder;
};

/// The options of this module and of the tokenizer.
OptionTable model_option_table();

/// Stores the values, and checks nothing across options.
void store_model_values(const OptionValues& values, ModelOptions& options);

/// Throws UsageError.
ModelOptions read_model_options(const OptionValues& values);

}  // namespace tokenmill
