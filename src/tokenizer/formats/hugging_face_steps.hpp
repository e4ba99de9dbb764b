#pragma once

// Translates the normalizers and pre-tokenizers of a tokenizer.json into the engine's steps.

#include <vector>

#include "tokenizer/formats/json_tree.hpp"
#include "tokenizer/spec.hpp"

namespace tokenmill {

using Components = std::vector<const JsonTree*>;

/// The components of `tree`, which may be null. Each Sequence is replaced by the items of its
/// `list`.
Components flatten(const JsonTree& tree, std::string_view list);

const std::string& type_of(const JsonTree& component);

[[noreturn]] void refuse_component(std::string_view role, std::string_view name);

void add_normalizer(const JsonTree& component, TokenizerSpec& spec);

/// With `model_takes_bytes`, the model applies the byte-to-character mapping instead of ByteLevel.
void add_pre_tokenizer(const JsonTree& component, bool model_takes_bytes, TokenizerSpec& spec);

/// Adds the stage of a Metaspace that prepends `mark`, if its prepend_scheme asks for one.
void add_metaspace_prefix(const JsonTree& component, const std::string& mark, TokenizerSpec& spec);

}  // namespace tokenmill
