#pragma once

#include <optional>
#include <string>

#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

/// The ids put before and after each document.
struct Markers {
  std::optional<TokenId> bos;
  std::optional<TokenId> eos;
};

/// Reads the values of --bos and --eos: "auto", "none" or a token.
Markers choose_markers(const Tokenizer& tokenizer, const std::string& bos, const std::string& eos);

/// A warning, if the EOS that "auto" chose is not meant for plain text.
std::optional<std::string> doubt_about_eos(const Tokenizer& tokenizer, TokenId eos);

}  // namespace tokenmill
