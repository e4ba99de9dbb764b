#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/utf8.hpp"

namespace tokenmill {

/// The classes of characters that the quality filters and the word scanner tell apart.
class CharacterClasses {
 public:
  enum Class : uint8_t {
    /// As Python's isspace and isalpha.
    kSpace = 1,
    kLetter = 2,
    kUpper = 4,
    /// datatrove's punctuation. A token of nothing else is not a word.
    kSymbol = 8,
    kSentenceEnd = 16,
    /// A token of its own at the start or the end of a word.
    kEdgeMark = 32,
    kQuote = 64,
    /// A token of its own anywhere, such as an emoji.
    kLoneMark = 128,
  };

  /// Built at the first call.
  static const CharacterClasses& get();

  [[nodiscard]] unsigned of(char32_t character) const {
    return character < table_.size() ? table_[character] : 0;
  }
  [[nodiscard]] bool is(char32_t character, unsigned any_of) const {
    return (of(character) & any_of) != 0;
  }

  /// As Python's lstrip and rstrip.
  [[nodiscard]] std::string_view strip_start(std::string_view text) const {
    for (std::string_view rest = text; !rest.empty() && is(take_character(rest), kSpace);)
      text = rest;
    return text;
  }
  [[nodiscard]] std::string_view strip_end(std::string_view text) const {
    for (std::string_view rest = text; !rest.empty() && is(take_last_character(rest), kSpace);)
      text = rest;
    return text;
  }

 private:
  CharacterClasses();

  std::vector<uint8_t> table_;
};

/// The number of bytes for which `matches` holds. Counting in one byte lets the compiler test 16 at
/// a time, if `matches` has no branch.
template <class Matches>
size_t count_bytes(std::string_view text, Matches matches) {
  constexpr size_t kChunk = 240;
  size_t total = 0;
  for (size_t at = 0; at < text.size(); at += kChunk) {
    uint8_t count = 0;
    for (const char byte : text.substr(at, kChunk)) count += static_cast<uint8_t>(matches(byte));
    total += count;
  }
  return total;
}

inline size_t count_byte(std::string_view text, char wanted) {
  return count_bytes(text, [wanted](char byte) { return byte == wanted; });
}

/// All lengths in the filters are in code points, as Python's are.
inline size_t count_code_points(std::string_view text) {
  return text.size() - count_bytes(text, [](char byte) { return is_continuation(byte); });
}

/// The same division as Python's, so that a ratio at its threshold gets the same verdict. Nothing
/// of nothing is NaN, which passes every rule.
inline double ratio_of(size_t part, size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace tokenmill
