#pragma once

#include <functional>
#include <span>
#include <string>

#include "tokenizer/spec.hpp"

namespace tokenmill {

/// Returns valid UTF-8: an incomplete character becomes U+FFFD.
std::string decode_ids(const TokenizerSpec& spec, std::span<const TokenId> ids, bool with_special);

/// See Tokenizer::for_each_token_text.
void decode_each_id(const TokenizerSpec& spec, const std::function<void(std::string_view)>& visit);

}  // namespace tokenmill
