#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "tokenmill/tokenizer/kernel.hpp"

namespace tokenmill {

/// Text may be cut between bytes a and b if `group[a] & cuttable[b]` is not zero.
struct CutTables {
  using Table = std::array<uint8_t, 256>;

  /// One bit of eight for each byte that can end a character.
  Table group{};
  /// For each byte that can start a character, the groups that no piece joins it to.
  Table cuttable{};
  /// The same, rearranged for the vector kernels by `prepare`.
  Table group_rows{};
  Table cuttable_rows{};

  void prepare();
};

/// How far a kernel reads past the end of the text, and writes past the last cut.
inline constexpr size_t kKernelPadding = 64;

/// Writes, in order, each offset from 1 to `size` - 1 before which valid UTF-8 may be cut, and
/// returns their number. The byte before `text` must be readable.
using CutKernel = size_t (*)(const CutTables& tables, const char* text, size_t size,
                             uint16_t* cuts);

size_t find_cuts_portable(const CutTables& tables, const char* text, size_t size, uint16_t* cuts);
size_t find_cuts_avx2(const CutTables& tables, const char* text, size_t size, uint16_t* cuts);
size_t find_cuts_avx512(const CutTables& tables, const char* text, size_t size, uint16_t* cuts);

/// Throws if the processor cannot run it.
CutKernel cut_kernel(Kernel kernel);

}  // namespace tokenmill
