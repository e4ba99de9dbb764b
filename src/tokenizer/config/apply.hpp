#pragma once

// Applies a model folder's settings to a spec. Each function records in `applied_settings` what it
// changes, and changes nothing that it does not record.

#include <cstdint>
#include <functional>
#include <optional>

#include "tokenizer/formats/formats.hpp"
#include "tokenizer/formats/hugging_face_steps.hpp"

namespace tokenmill {

/// Applies settings such as add_prefix_space and do_lower_case to the steps of a tokenizer.json.
/// Throws for a setting that the steps contradict and that cannot be applied.
void apply_to_steps(ModelConfig& config, TextSteps& steps, TokenizerSpec& spec);

/// transformers 5 builds most tokenizers from their class and takes only the vocabulary from
/// tokenizer.json. Adds a warning if that gives other steps than `steps` and `model`.
void warn_if_rebuilt(const ModelConfig& config, const TextSteps& steps, const JsonTree& model,
                     TokenizerSpec& spec);

enum class DeclaredIds : uint8_t {
  /// A new token gets the next free id, whatever id the folder declares, as in tokenizers.
  renumber,
  /// A new token gets its declared id, even if that leaves a gap or renames a token of the model.
  keep,
};

/// Adds the tokens that the folder declares or names. `adapt` may change each token, and returns
/// false to leave it out.
void add_declared_tokens(LoadSettings settings, DeclaredIds ids, TokenizerSpec& spec,
                         const std::function<bool(AddedToken&)>& adapt = {});

/// Sets `bos`, `eos` and `begin_of_text`. Call it after all tokens have been added.
void choose_bos_and_eos(const ModelConfig& config, ModelFormat format, TokenizerSpec& spec);

/// Builds a pending Unigram model. Call it after all settings have been applied.
void finish_unigram(const ModelConfig& config, bool is_folder, TokenizerSpec& spec);

/// The special token that has one of the usual names for the end of a text.
std::optional<TokenId> find_end_of_text(const TokenizerSpec& spec);

}  // namespace tokenmill
