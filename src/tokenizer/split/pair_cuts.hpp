#pragma once

#include <array>
#include <bitset>
#include <string>
#include <string_view>
#include <vector>

#include "tokenizer/split/cutter.hpp"

namespace tokenmill {

/// Works out from a vocabulary where text may be cut into words that are encoded apart.
///
/// No token crosses the boundary between two characters
/// if no piece has the last byte of one before the first byte of the other. To test that with one
/// AND, the bytes on the left are put in eight groups, and a group is joined to whatever any of
/// its bytes is joined to. Grouping can only lose cuts, which costs speed and never an id.
class PairCuts {
 public:
  void add_piece(std::string_view piece);

  /// Without the test of wide characters, which only the cutter has.
  [[nodiscard]] CutTables tables() const;
  [[nodiscard]] CutterPtr cutter() const;

 private:
  std::array<std::bitset<256>, 256> joined_;
  std::vector<uint64_t> joined_wide_ = std::vector<uint64_t>((1U << CutTables::kWideBits) / 64);
};

/// A piece for text in which a space stands for U+2581, or nothing if it holds a real space. Most
/// text is then encoded as it comes, and its words are shorter.
std::string with_spaces(std::string_view piece);

}  // namespace tokenmill
