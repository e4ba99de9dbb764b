// Duplicates and benchmark items are compared by normalized words, each of which is a 64-bit hash.
// A word's hash is a polynomial in its characters, so the hashes of its pieces can be joined.

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tokenizer/unicode/code_point_table.hpp"

namespace tokenmill {

/// The words of a piece of text, which may begin and end inside a word or a character.
struct SplitText {
  /// A word that was open before the piece becomes `word * scale + head`.
  uint64_t scale = 1;
  uint64_t head = 0;
  /// Whether that word ends in the piece. If not, there is no `inner` word and no `tail`.
  bool has_break = false;
  std::vector<uint64_t> inner;
  /// The word that is open at the end. Zero is no word.
  uint64_t tail = 0;
  /// For the next piece: the bytes of an unfinished character, and whether a number is open.
  uint32_t state = 0;
};

/// Applies NFKD and lower case, drops accents, and splits at all but letters and digits. In scripts
/// without spaces, such as Han, kana and Thai, each character is a word.
class WordSplitter {
 public:
  /// With `folds_numbers`, each run of digits is read as 0.
  explicit WordSplitter(bool folds_numbers);

  /// `state` is that of the piece before, or zero. Invalid UTF-8 ends a word.
  void split(uint32_t state, std::string_view bytes, SplitText& out) const;

  /// Appends the words of a whole text.
  void append_words(std::string_view text, std::vector<uint64_t>& words) const;

 private:
  void add_character(char32_t character, SplitText& out) const;
  void add_folded(char32_t character, SplitText& out) const;

  bool folds_numbers_;
  CodePointTable kinds_;
  CodePointTable is_mapped_;
  CharacterMapping compatible_;
  CharacterMapping lowercase_;
};

}  // namespace tokenmill
