#pragma once

#include <array>
#include <bitset>
#include <string>
#include <string_view>
#include <vector>

#include "tokenizer/split/cutter.hpp"

namespace tokenmill {

/// Derives from a vocabulary where text can be cut into independently encoded chunks.
///
/// No token spans the boundary between two characters if no token has the first character's last
/// byte directly before the second character's first byte. To test this with one AND, the left
/// bytes are clustered into eight groups, and each group has the successors of all its bytes.
/// Clustering can only lose cuts, which costs speed but never changes ids.
class PairCuts {
 public:
  void add_piece(std::string_view piece);

  /// The byte tables alone. Only `cutter` adds the test for three-byte characters.
  [[nodiscard]] CutTables tables() const;
  [[nodiscard]] CutterPtr cutter() const;

 private:
  std::array<std::bitset<256>, 256> joined_;
  std::vector<uint64_t> joined_wide_ = std::vector<uint64_t>((1U << CutTables::kWideBits) / 64);
};

/// Replaces each U+2581 in a piece with a space. Returns an empty string if the piece has a real
/// space. With such pieces most text needs no rewriting, and its words are shorter.
std::string with_spaces(std::string_view piece);

}  // namespace tokenmill
