#pragma once

#include <array>
#include <bitset>
#include <string_view>

#include "simd/cut_kernel.hpp"

namespace tokenmill {

/// Works out from a vocabulary where text may be cut into words that are encoded apart.
///
/// Every symbol that BPE forms is a piece. So no merge crosses the boundary between two characters
/// if no piece has the last byte of one before the first byte of the other. To test that with one
/// AND, the bytes on the left are put in eight groups, and a group is joined to whatever any of
/// its bytes is joined to. Grouping can only lose cuts, which costs speed and never an id.
class CutRule {
 public:
  void add_piece(std::string_view piece);

  [[nodiscard]] CutTables tables() const;

 private:
  std::array<std::bitset<256>, 256> joined_;
};

}  // namespace tokenmill
