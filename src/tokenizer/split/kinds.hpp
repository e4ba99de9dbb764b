#pragma once

#include <cstdint>

#include "tokenizer/unicode/code_point_table.hpp"

namespace tokenmill::kinds {

/// What the known patterns tell apart in a character.
enum Kind : uint8_t {
  other,
  lower,
  upper,
  caseless,
  mark,
  number,
  space,
  line_end,
  narrow_white,  // The rest of ASCII's white space.
  wide_white,
  apostrophe,
  slash,
  narrow_sign,  // The rest of ASCII's punctuation and symbols.
  wide_sign,
  special,  // Free for one pattern's own use.
};

/// A set of kinds, as bits.
using Kinds = uint16_t;

template <class... Kind>
constexpr Kinds of(Kind... kind) {
  return static_cast<Kinds>(((1U << kind) | ...));
}

/// All characters but these; so never what lies outside the text.
constexpr Kinds all_but(unsigned left_out) { return static_cast<Kinds>(0x7FFFU & ~left_out); }

inline constexpr Kinds kLetters = of(lower, upper, caseless);
inline constexpr Kinds kMarks = of(mark);
inline constexpr Kinds kNumbers = of(number);
inline constexpr Kinds kLineEnds = of(line_end);
inline constexpr Kinds kBlanks = of(space, narrow_white, wide_white);
inline constexpr Kinds kWhite = kBlanks | kLineEnds;
inline constexpr Kinds kSigns = of(apostrophe, slash, narrow_sign, wide_sign);
/// `[^\s\p{L}\p{N}]`
inline constexpr Kinds kRest = kSigns | of(mark, other);

/// Every character's kind, with none special.
const CodePointTable& table();

/// What ends a word in BLOOM's pattern, beside white space, and DeepSeek's runs of Han and kana.
CharacterSet bloom_delimiters();
CharacterSet deepseek_cjk();

}  // namespace tokenmill::kinds
