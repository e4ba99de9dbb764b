#pragma once

// Translates the normalizers and pre-tokenizers of a tokenizer.json into the engine's steps.

#include <vector>

#include "tokenizer/formats/json_tree.hpp"
#include "tokenizer/spec.hpp"

namespace tokenmill {

using Components = std::vector<JsonTree>;

/// The components of `tree`, which may be null. Each Sequence is replaced by the items of its
/// `list`.
Components flatten(const JsonTree& tree, std::string_view list);

/// The steps of a tokenizer.json that come before its model, in the layout of version 1.0.
struct TextSteps {
  Components normalizers;
  Components pre_tokenizers;
};

/// Reads either layout: version 1.0, or the version 2.0 that tokenizers 1.0 saves.
TextSteps text_steps_of(const JsonTree& file);

/// The regular expression of a Split or Replace, or an empty string if its pattern is literal.
std::string regex_of(const JsonTree& component);

const std::string& type_of(const JsonTree& component);

[[noreturn]] void refuse_component(std::string_view role, std::string_view name);

void add_normalizer(const JsonTree& component, TableSet unicode, TokenizerSpec& spec);

/// With `model_takes_bytes`, the model applies the byte-to-character mapping instead of ByteLevel.
void add_pre_tokenizer(const JsonTree& component, bool model_takes_bytes, TableSet unicode,
                       TokenizerSpec& spec);

/// Adds the stage of a Metaspace that prepends `mark`, if its prepend_scheme asks for one.
void add_metaspace_prefix(const JsonTree& component, const std::string& mark, TokenizerSpec& spec);

}  // namespace tokenmill
