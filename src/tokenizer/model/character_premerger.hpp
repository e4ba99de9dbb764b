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

/// Produces the initial symbols for byte-level BPE with the merges inside each multi-byte character
/// already applied. In Chinese text these are 90% of all merges.
///
/// While a character has a pending merge of rank r, BPE applies no merge of a higher rank anywhere.
/// Applying the character's merges early is therefore exact, unless a merge of rank at most r could
/// join one of its outer symbols to a neighbour. The adjacent bytes tell whether that is possible.
/// If it is, the character starts as single bytes.
class CharacterPremerger {
 public:
  /// `bytes` maps each of the 256 bytes to its symbol.
  CharacterPremerger(const Vocabulary& vocabulary, std::span<const MergeTable::Merge> merges,
                     const MergeTable& table, const std::array<Symbol, 256>& bytes);

  /// Writes at most one symbol per byte and returns the count. May overwrite one symbol past the
  /// end.
  size_t initial_symbols(std::string_view word, Symbol* out) const;

 private:
  struct Premerged {
    std::array<Symbol, 3> symbols;
    uint32_t count;
    /// Bit b % 64 is set if byte b on that side rules out the precomputed merges.
    uint64_t before;
    uint64_t after;
  };

  std::array<Symbol, 256> bytes_;
  std::vector<Premerged> characters_;  // For two-byte and three-byte characters.
};

}  // namespace tokenmill
