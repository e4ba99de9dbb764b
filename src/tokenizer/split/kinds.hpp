#pragma once

#include <cstdint>

#include "tokenizer/unicode/code_point_table.hpp"

namespace tokenmill::kinds {

/// The character classes that the known split patterns distinguish.
enum Kind : uint8_t {
  other,
  lower,
  upper,
  caseless,
  mark,
  number,
  space,
  line_end,
  ascii_white,  // The rest of ASCII's white space.
  other_white,
  apostrophe,
  slash,
  ascii_symbol,  // The rest of ASCII's punctuation and symbols.
  other_symbol,
  special,  // Free for one pattern's own use.
};

/// A set of kinds, as bits.
using Kinds = uint16_t;

template <class... Kind>
constexpr Kinds of(Kind... kind) {
  return static_cast<Kinds>(((1U << kind) | ...));
}

/// The complement of a set. It never includes PatternTables::kOutside.
constexpr Kinds all_but(unsigned left_out) { return static_cast<Kinds>(0x7FFFU & ~left_out); }

inline constexpr Kinds kLetters = of(lower, upper, caseless);
inline constexpr Kinds kMarks = of(mark);
inline constexpr Kinds kNumbers = of(number);
inline constexpr Kinds kLineEnds = of(line_end);
inline constexpr Kinds kBlanks = of(space, ascii_white, other_white);
inline constexpr Kinds kWhite = kBlanks | kLineEnds;
inline constexpr Kinds kSymbols = of(apostrophe, slash, ascii_symbol, other_symbol);
/// `[^\s\p{L}\p{N}]`
inline constexpr Kinds kRest = kSymbols | of(mark, other);

/// Maps each code point to its kind. No code point is `special`.
const CodePointTable& table();

/// The delimiters other than whitespace in BLOOM's pattern, and the Han and kana in DeepSeek's.
CharacterSet bloom_delimiters();
CharacterSet deepseek_cjk();

}  // namespace tokenmill::kinds
