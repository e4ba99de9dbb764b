#pragma once

// The cut kernel, written once over the few operations that `Ops` supplies. Each file that
// includes this is compiled for its own instruction set, with an `Ops` private to it.

#include <cstddef>
#include <cstdint>

#include "simd/cut_kernel.hpp"

namespace tokenmill {

/// Looks up bytes 16 * First to 16 * Last - 1 in a table of row differences. Smaller bytes give 0,
/// as do all in the other half of the table.
///
/// A shuffle looks up the low four bits in one row of 16, and gives 0 for a negative index. So the
/// index is lowered by 16 for each row, and the rows that answer are exactly those up to the
/// byte's own. Their differences telescope. For 'A' (0x41):
///
///     row     0     1     2     3     4     5 ...
///     index   0x41  0x31  0x21  0x11  0x01  negative
///     gives   t[01] ^ (t[01] ^ t[11]) ^ ... ^ (t[31] ^ t[41])  =  t[41]
template <class Ops, size_t First, size_t Last>
typename Ops::Vector look_up(const uint8_t* rows, typename Ops::Vector bytes) {
  auto index = First < 8 ? bytes : Ops::exclusive_or(bytes, Ops::splat(-128));
  if (First % 8 != 0) index = Ops::subtract_saturating(index, Ops::splat(First % 8 * 16));
  auto result = Ops::shuffle(rows + 16 * First, index);
#pragma GCC unroll 8
  for (size_t row = First + 1; row < Last; ++row) {
    index = Ops::subtract_saturating(index, Ops::splat(16));
    result = Ops::exclusive_or(result, Ops::shuffle(rows + 16 * row, index));
  }
  return result;
}

/// Bit i says whether the text may be cut before byte i of the 64 at `text`.
template <class Ops>
uint64_t cut_mask(const uint8_t* group_rows, const uint8_t* cuttable_rows, const char* text) {
  uint64_t mask = 0;
  for (size_t at = 0; at < 64; at += Ops::kBytes) {
    // A character ends in ASCII or a continuation byte, and starts with ASCII or a lead byte.
    const auto before = Ops::load(text + at - 1);
    const auto after = Ops::load(text + at);
    const auto group = Ops::exclusive_or(look_up<Ops, 0, 8>(group_rows, before),
                                         look_up<Ops, 8, 12>(group_rows, before));
    const auto cuttable = Ops::exclusive_or(look_up<Ops, 0, 8>(cuttable_rows, after),
                                            look_up<Ops, 12, 16>(cuttable_rows, after));
    mask |= Ops::share_a_bit(group, cuttable) << at;
  }
  return mask;
}

template <class Ops>
size_t find_cuts(const CutTables& tables, const char* text, size_t size, uint16_t* cuts) {
  uint16_t* out = cuts;
  for (size_t base = 0; base < size; base += 64) {
    uint64_t mask =
        cut_mask<Ops>(tables.group_rows.data(), tables.cuttable_rows.data(), text + base);
    if (base == 0) mask &= ~uint64_t{1};
    if (size - base < 64) mask &= (uint64_t{1} << (size - base)) - 1;

    // How many cuts a block has cannot be predicted, but whether it has over 24 can. So offsets
    // are written in fixed runs, and those past the count are overwritten by the next block.
    uint16_t* const end = out + __builtin_popcountll(mask);
    do {
#pragma GCC unroll 24
      for (size_t i = 0; i < 24; ++i) {
        out[i] = static_cast<uint16_t>(base + Ops::trailing_zeros(mask));
        mask &= mask - 1;
      }
      out += 24;
    } while (mask != 0);
    out = end;
  }
  return static_cast<size_t>(out - cuts);
}

}  // namespace tokenmill
