#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "tokenizer/model/merge_table.hpp"
#include "tokenizer/vocabulary.hpp"

namespace tokenmill {

/// Spells a word for byte-level BPE with the merges inside its characters already made, which in
/// Chinese are nine tenths of all.
///
/// While a character has a merge of rank r left inside it, no merge of a higher rank is made
/// anywhere. So making its merges beforehand changes nothing, unless some merge of at most that
/// rank could join one of its outer symbols to a neighbour. Whether one could is told from the
/// bytes on either side; if so, the character is spelled as bytes.
class CharacterFolder {
 public:
  /// `bytes` is the symbol of each byte. All must have one.
  CharacterFolder(const Vocabulary& vocabulary, std::span<const MergeTable::Merge> merges,
                  const MergeTable& table, const std::array<Symbol, 256>& bytes);

  /// Writes at most a symbol for each byte, may write one beyond, and returns their number.
  size_t spell(std::string_view word, Symbol* out) const;

 private:
  struct Folded {
    std::array<Symbol, 3> symbols;
    uint32_t count;
    /// Bit b % 64 is set if byte b on that side forbids it.
    uint64_t before;
    uint64_t after;
  };

  std::array<Symbol, 256> bytes_;
  std::vector<Folded> characters_;  // Those of two and three bytes.
};

}  // namespace tokenmill
