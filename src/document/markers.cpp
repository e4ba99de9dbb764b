#include "document/markers.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "core/error.hpp"

namespace tokenmill {
namespace {

std::optional<TokenId> named_token(const Tokenizer& tokenizer, const char* flag,
                                   const std::string& value) {
  if (value == "none" || value == "auto") return {};
  if (const auto id = tokenizer.find(value)) return id;
  throw Error("the tokenizer has no token \"{}\"; give {} one of its tokens, auto or none", value,
              flag);
}

}  // namespace

Markers choose_markers(const Tokenizer& tokenizer, const std::string& bos, const std::string& eos) {
  Markers markers{named_token(tokenizer, "--bos", bos), named_token(tokenizer, "--eos", eos)};
  if (bos == "auto" && !tokenizer.bos().empty()) {
    if (tokenizer.bos().size() > 1) {
      throw Error("the tokenizer puts {} tokens before a text; give --bos one of them, or none",
                  tokenizer.bos().size());
    }
    markers.bos = tokenizer.bos().front();
  }
  if (eos == "auto") {
    markers.eos = tokenizer.eos();
    if (!markers.eos) {
      throw Error("the tokenizer names no end-of-text token; give --eos TOKEN, or --eos none");
    }
  }
  return markers;
}

std::optional<std::string> doubt_about_eos(const Tokenizer& tokenizer, TokenId eos) {
  constexpr std::array<std::string_view, 10> kEndsOfTurn{
      "<|im_end|>",    "<|eot_id|>", "<|eom_id|>",      "<|eot|>",    "<|end|>",
      "<end_of_turn>", "<turn|>",    "<|end_of_turn|>", "<|return|>", "<|END_OF_TURN_TOKEN|>"};
  const std::string token = tokenizer.token(eos);
  if (std::find(kEndsOfTurn.begin(), kEndsOfTurn.end(), token) == kEndsOfTurn.end()) return {};
  const std::optional<TokenId> better = tokenizer.end_of_text();
  return fmt::format(
      "warning: the tokenizer's EOS, {}, ends a chat turn, as in instruct models; to end documents "
      "of plain text, give --eos {}",
      token, better ? "'" + tokenizer.token(*better) + "'" : "TOKEN");
}

}  // namespace tokenmill
