#include "tokenizer/decode.hpp"

#include <algorithm>
#include <unordered_map>

#include "tokenizer/byte_level.hpp"

namespace tokenmill {
namespace {

// The reverse of kByteToUnicode, with -1 for a character that stands for no byte.
constexpr std::array<int16_t, 512> kUnicodeToByte = [] {
  std::array<int16_t, 512> bytes{};
  bytes.fill(-1);
  for (size_t byte = 0; byte < kByteToUnicode.size(); ++byte)
    bytes[kByteToUnicode[byte]] = static_cast<int16_t>(byte);
  return bytes;
}();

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
    if (decoder.byte_level && character < kUnicodeToByte.size() && kUnicodeToByte[character] >= 0) {
      text += static_cast<char>(kUnicodeToByte[character]);
    } else {
      text += encode_utf8(decoder.metaspace && character == U'▁' ? U' ' : character);
    }
  }
  if (ends_word) text += ' ';
}

// The tokens whose text does not follow from the decoder. `special`, if set, replaces special ones.
std::unordered_map<TokenId, std::string> fixed_texts(const TokenizerSpec& spec,
                                                     std::optional<std::string_view> special) {
  std::unordered_map<TokenId, std::string> fixed;
  for (const AddedToken& token : spec.added()) {
    // An added token that is also in the model's vocabulary is decoded like the model's tokens.
    if (token.special || token.id >= spec.vocabulary.size() ||
        token.text != spec.vocabulary.text(token.id)) {
      fixed[token.id] = token.special && special ? std::string(*special) : token.text;
    }
  }
  if (spec.unknown && spec.unknown != spec.eos) fixed[*spec.unknown] = " ⁇ ";
  for (size_t byte = 0; byte < 256 && spec.decoder.byte_fallback; ++byte) {
    const auto value = static_cast<char>(byte);
    if (const auto id = spec.vocabulary.find_byte(value)) fixed[*id] = value;
  }
  return fixed;
}

void append_id(const TokenizerSpec& spec, const std::unordered_map<TokenId, std::string>& fixed,
               TokenId id, std::string& text) {
  if (const auto found = fixed.find(id); found != fixed.end()) {
    text += found->second;
  } else if (id < spec.vocabulary.size()) {
    append_token(repaired_utf8(spec.vocabulary.text(id)), spec.decoder, text);
  }
}

}  // namespace

std::string decode_ids(const TokenizerSpec& spec, std::span<const TokenId> ids, bool with_special) {
  const auto fixed =
      fixed_texts(spec, with_special ? std::nullopt : std::optional<std::string_view>(""));
  std::string text;
  for (const TokenId id : ids) append_id(spec, fixed, id, text);
  return repaired_utf8(text).substr(spec.decoder.leading_space && text.starts_with(' ') ? 1 : 0);
}

void decode_each_id(const TokenizerSpec& spec, const std::function<void(std::string_view)>& visit) {
  const auto fixed = fixed_texts(spec, " ");
  std::string text;
  for (TokenId id = 0; id < spec.vocab_size(); ++id) {
    text = ' ';  // So that the token is not the first of a text.
    append_id(spec, fixed, id, text);
    visit(std::string_view(text).substr(1));
  }
}

}  // namespace tokenmill
