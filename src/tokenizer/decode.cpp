#include "tokenizer/decode.hpp"

#include <algorithm>
#include <unordered_map>

#include "tokenizer/byte_level.hpp"

namespace tokenmill {
namespace {

void append_token(std::string_view token, const DecoderOptions& decoder, std::string& text) {
  if (decoder.prefix && token.starts_with(*decoder.prefix)) {
    token.remove_prefix(decoder.prefix->size());
  } else if (decoder.prefix && !text.empty()) {
    text += ' ';
  }
  const bool ends_word = !decoder.suffix.empty() && token.ends_with(decoder.suffix);
  if (ends_word) token.remove_suffix(decoder.suffix.size());
  while (!token.empty()) {
    const char32_t character = take_character(token);
    const auto* const letter = std::find(kByteToUnicode.begin(), kByteToUnicode.end(), character);
    if (decoder.byte_level && letter != kByteToUnicode.end()) {
      text += static_cast<char>(letter - kByteToUnicode.begin());
    } else {
      text += encode_utf8(decoder.metaspace && character == U'▁' ? U' ' : character);
    }
  }
  if (ends_word) text += ' ';
}

}  // namespace

std::string decode_ids(const TokenizerSpec& spec, std::span<const TokenId> ids, bool with_special) {
  std::unordered_map<TokenId, std::string> fixed;
  for (const AddedToken& token : spec.added()) {
    // An added token that is also in the model's vocabulary is decoded like the model's tokens.
    if (token.special || token.id >= spec.vocabulary.size() ||
        token.text != spec.vocabulary.text(token.id)) {
      fixed[token.id] = token.special && !with_special ? "" : token.text;
    }
  }
  if (spec.unknown && spec.unknown != spec.eos) fixed[*spec.unknown] = " ⁇ ";
  for (size_t byte = 0; byte < 256 && spec.decoder.byte_fallback; ++byte) {
    const auto value = static_cast<char>(byte);
    if (const auto id = spec.vocabulary.find_byte(value)) fixed[*id] = value;
  }

  std::string text;
  for (const TokenId id : ids) {
    if (const auto found = fixed.find(id); found != fixed.end()) {
      text += found->second;
    } else if (id < spec.vocabulary.size()) {
      append_token(repaired_utf8(spec.vocabulary.text(id)), spec.decoder, text);
    }
  }
  return repaired_utf8(text).substr(spec.decoder.leading_space && text.starts_with(' ') ? 1 : 0);
}

}  // namespace tokenmill
