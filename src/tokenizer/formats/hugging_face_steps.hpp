#pragma once

// The normalizers and pre-tokenizers of a tokenizer.json, as the engine's own steps.

#include <vector>

#include "tokenizer/formats/json_tree.hpp"
#include "tokenizer/spec.hpp"

namespace tokenmill {

using Components = std::vector<const JsonTree*>;

/// The components under `tree`, which may be null, with each Sequence's `list` spliced in.
Components flatten(const JsonTree& tree, std::string_view list);

const std::string& type_of(const JsonTree& component);

[[noreturn]] void refuse_component(std::string_view role, std::string_view name);

void add_normalizer(const JsonTree& component, TokenizerSpec& spec);

/// With `model_takes_bytes`, a ByteLevel leaves the spelling of bytes to the model.
void add_pre_tokenizer(const JsonTree& component, bool model_takes_bytes, TokenizerSpec& spec);

/// A Metaspace's first stage, which puts `mark` first if its scheme says so.
void add_metaspace_prefix(const JsonTree& component, const std::string& mark, TokenizerSpec& spec);

}  // namespace tokenmill
