#include "sentencepiece/normalizer.hpp"

#include <vector>

#include "tokenmill/core/utf8.hpp"

namespace tokenmill {
namespace {

size_t pair_index(char first, char second) {
  return size_t{static_cast<unsigned char>(first)} * 256 + static_cast<unsigned char>(second);
}

PrefixSet user_defined_pieces(const SentencePieceModel& model) {
  std::vector<PrefixSet::Entry> entries;
  for (const auto& piece : model.pieces) {
    if (piece.type == SentencePieceModel::Type::user_defined) {
      entries.push_back({std::string(piece.text)});
    }
  }
  return PrefixSet(std::move(entries));
}

// The inner loop has no exit, so the compiler vectorizes it. memmem manages a tenth of the speed.
size_t find_space_mark(std::string_view text) {
  constexpr size_t kStride = 128;
  size_t at = 0;
  for (; at + kStride + kSpaceMark.size() <= text.size(); at += kStride) {
    const char* const bytes = text.data() + at;
    unsigned char least = 0xFF;
    for (size_t i = 0; i < kStride; ++i) {
      const auto difference =
          static_cast<unsigned char>((bytes[i] ^ kSpaceMark[0]) | (bytes[i + 1] ^ kSpaceMark[1]) |
                                     (bytes[i + 2] ^ kSpaceMark[2]));
      least = std::min(least, difference);
    }
    if (least == 0) break;
  }
  return std::min(text.find(kSpaceMark, at), text.size());
}

}  // namespace

Normalizer::Normalizer(const SentencePieceModel& model)
    : map_(model.character_map),
      user_defined_(user_defined_pieces(model)),
      dummy_prefix_(model.add_dummy_prefix && !model.whitespace_as_suffix),
      dummy_suffix_(model.add_dummy_prefix && model.whitespace_as_suffix),
      squeeze_(model.remove_extra_whitespaces),
      escape_(model.escape_whitespaces) {
  for (size_t pair = 0; pair < notable_.size() && !map_.empty(); ++pair) {
    const auto first = static_cast<char>(pair / 256);
    notable_[pair] = !is_continuation(first) && map_.may_match(first, static_cast<char>(pair));
  }
  for (const auto& [text, unused] : user_defined_.entries()) {
    for (size_t second = 0; second < 256; ++second) {
      const auto byte = static_cast<char>(second);
      if (text.size() == 1 || byte == text[1]) notable_.set(pair_index(text[0], byte));
    }
  }
  notable_.set(pair_index(kSpaceMark[0], kSpaceMark[1]));
  notable_.set(pair_index(' ', ' '));
}

// The result holds no two spaces in a row when those are to be merged, and never a U+2581.
size_t Normalizer::unchanged_prefix(std::string_view text) const {
  if (map_.empty() && !squeeze_) return escape_ ? find_space_mark(text) : text.size();
  size_t at = 0;
  while (at + 1 < text.size() && !notable_[pair_index(text[at], text[at + 1])]) ++at;
  while (at > 0 && is_continuation(text[at])) --at;
  return at;
}

Normalizer::Step Normalizer::next_step(std::string_view text) const {
  size_t length = std::min(character_length(text.front()), text.size());
  if (const PrefixSet::Entry* piece = user_defined_.longest(text)) {
    length = piece->text.size();
  } else if (const CharacterMap::Rule rule = map_.match(text); rule.length > 0) {
    return {rule.length, rule.replacement};
  }
  return {length, text.substr(0, length)};
}

}  // namespace tokenmill
