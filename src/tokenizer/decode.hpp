#pragma once

#include <span>
#include <string>

#include "tokenizer/spec.hpp"

namespace tokenmill {

/// Returns valid UTF-8: an incomplete character becomes U+FFFD.
std::string decode_ids(const TokenizerSpec& spec, std::span<const TokenId> ids, bool with_special);

}  // namespace tokenmill
