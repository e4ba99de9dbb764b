#pragma once

#include <span>
#include <string>

#include "tokenizer/spec.hpp"

namespace tokenmill {

/// Valid UTF-8, with U+FFFD for a broken character.
std::string decode_ids(const TokenizerSpec& spec, std::span<const TokenId> ids, bool with_special);

}  // namespace tokenmill
