#pragma once

// The kernels, written once over the few operations that `Ops` supplies. Each file that
// includes this is compiled for its own instruction set, with an `Ops` private to it.

#include <cstddef>
#include <cstdint>

#include "tokenizer/simd/kernels.hpp"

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

/// Whether the 65 bytes at `text` are all ASCII.
template <class Ops>
bool is_ascii(const char* text) {
  uint64_t others = static_cast<unsigned char>(text[64]) & 0x80U;
  for (size_t at = 0; at < 64; at += Ops::kBytes) {
    others |= Ops::share_a_bit(Ops::load(text + at), Ops::splat(-128));
  }
  return others == 0;
}

/// Bit i says whether the text may be cut before byte i of the 64 at `text`.
template <class Ops, bool IsAscii>
uint64_t cut_mask(const uint8_t* group_rows, const uint8_t* cuttable_rows, const char* text) {
  uint64_t mask = 0;
  for (size_t at = 0; at < 64; at += Ops::kBytes) {
    // A character ends in ASCII or a continuation byte, and starts with ASCII or a lead byte.
    const auto before = Ops::load(text + at - 1);
    const auto after = Ops::load(text + at);
    auto group = look_up<Ops, 0, 8>(group_rows, before);
    auto cuttable = look_up<Ops, 0, 8>(cuttable_rows, after);
    if constexpr (!IsAscii) {
      group = Ops::exclusive_or(group, look_up<Ops, 8, 12>(group_rows, before));
      cuttable = Ops::exclusive_or(cuttable, look_up<Ops, 12, 16>(cuttable_rows, after));
    }
    mask |= Ops::share_a_bit(group, cuttable) << at;
  }
  return mask;
}

/// Converts the sparse 64-bit masks `mask_at(base)` into offsets and returns their count.
template <class Ops, class MaskAt>
size_t write_offsets(size_t size, uint16_t* places, MaskAt mask_at) {
  constexpr size_t kRun = 4;
  uint16_t* out = places;
  for (size_t base = 0; base < size; base += 64) {
    uint64_t mask = mask_at(base);
    if (size - base < 64) mask &= (uint64_t{1} << (size - base)) - 1;

    // A block's exact count is unpredictable, but whether it exceeds kRun is predictable. Offsets
    // are therefore written kRun at a time, and the next block overwrites the excess.
    uint16_t* const end = out + __builtin_popcountll(mask);
    do {
#pragma GCC unroll 4
      for (size_t i = 0; i < kRun; ++i) {
        out[i] = static_cast<uint16_t>(base + Ops::trailing_zeros(mask));
        mask &= mask - 1;
      }
      out += kRun;
    } while (mask != 0);
    out = end;
  }
  return static_cast<size_t>(out - places);
}

/// For each 8-bit value, the positions of its set bits.
inline constexpr auto kSetBits = [] {
  struct {
    alignas(16) uint16_t of[256][8];
  } places{};
  for (unsigned bits = 0; bits < 256; ++bits) {
    for (uint16_t bit = 0, count = 0; bit < 8; ++bit) {
      if ((bits >> bit & 1U) != 0) places.of[bits][count++] = bit;
    }
  }
  return places;
}();

/// Like `write_offsets`, for dense masks. Always writes eight offsets per eight bytes of text.
template <class Ops, class MaskAt>
size_t write_cuts(size_t size, uint16_t* cuts, MaskAt mask_at) {
  using Places [[gnu::vector_size(16)]] = uint16_t;
  uint16_t* out = cuts;
  Places first{};
  for (size_t base = 0; base < size; base += 64) {
    uint64_t mask = mask_at(base);
    if (base == 0) mask &= ~uint64_t{1};
    if (size - base < 64) mask &= (uint64_t{1} << (size - base)) - 1;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i, mask >>= 8U, first += 8) {
      Places places;
      __builtin_memcpy(&places, kSetBits.of[mask & 0xFFU], sizeof(places));
      places += first;
      __builtin_memcpy(out, &places, sizeof(places));
      out += __builtin_popcountll(mask & 0xFFU);
    }
  }
  return static_cast<size_t>(out - cuts);
}

/// Bit i says whether byte i of the 64 at `text` has all of its `Count` highest bits set.
template <class Ops, unsigned Count>
uint64_t high_bits(const char* text) {
  uint64_t mask = 0;
  for (size_t at = 0; at < 64; at += Ops::kBytes) {
    const auto inverted = Ops::exclusive_or(Ops::load(text + at), Ops::splat(-1));
    mask |= Ops::share_a_bit(inverted, Ops::splat(static_cast<int8_t>(0xFF00U >> Count))) << at;
  }
  return ~mask;
}

template <class Ops>
size_t pair_cuts(const CutTables& tables, const char* text, size_t size, uint16_t* cuts) {
  return write_cuts<Ops>(size, cuts, [&](size_t base) {
    const char* const block = text + base;
    const uint8_t* const group = tables.group_rows.data();
    const uint8_t* const cuttable = tables.cuttable_rows.data();
    if (is_ascii<Ops>(block - 1)) return cut_mask<Ops, true>(group, cuttable, block);
    uint64_t mask = cut_mask<Ops, false>(group, cuttable, block);
    if (tables.joined_wide == nullptr) return mask;
    uint64_t wide = high_bits<Ops, 3>(block) & high_bits<Ops, 3>(block - 3) & ~mask;
    if (size - base < 64) wide &= (uint64_t{1} << (size - base)) - 1;
    for (; wide != 0; wide &= wide - 1) {
      const size_t at = Ops::trailing_zeros(wide);
      uint64_t bytes = 0;
      __builtin_memcpy(&bytes, block + at - 3, sizeof(bytes));
      const size_t bit = bytes * CutTables::kWideFactor >> (64 - CutTables::kWideBits);
      mask |= (~tables.joined_wide[bit / 64] >> (bit % 64) & 1U) << at;
    }
    return mask;
  });
}

/// Writes the kind of each byte. Continuation bytes also get the high bit, which makes a shuffle
/// return 0, so no rule allows a cut there. Most lead bytes determine the kind. The positions of
/// the others are collected in `mixed` and looked up one by one.
template <class Ops>
void write_kinds(const PatternTables& tables, const char* text, size_t size, char* kinds,
                 uint16_t* mixed) {
  const size_t count = write_offsets<Ops>(size, mixed, [&](size_t base) {
    uint64_t mask = 0;
    for (size_t at = base; at < base + 64; at += Ops::kBytes) {
      const auto block = Ops::load(text + at);
      const auto ascii = look_up<Ops, 0, 8>(tables.rows[0].data(), block);
      if (Ops::share_a_bit(block, Ops::splat(-128)) == 0) {
        Ops::store(kinds + at, ascii);
        continue;
      }
      const auto own = Ops::exclusive_or(ascii, look_up<Ops, 12, 16>(tables.rows[0].data(), block));
      const auto inherited =
          Ops::exclusive_or(look_up<Ops, 12, 15>(tables.rows[1].data(), Ops::load(text + at - 1)),
                            look_up<Ops, 14, 15>(tables.rows[2].data(), Ops::load(text + at - 2)));
      Ops::store(kinds + at, Ops::exclusive_or(own, inherited));
      mask |= Ops::share_a_bit(own, Ops::splat(PatternTables::kMixed)) << (at - base);
    }
    return mask;
  });

  const auto* bytes = reinterpret_cast<const unsigned char*>(text);
  const uint32_t* const starts = tables.starts;
  const uint8_t* const values = tables.values;
  for (size_t i = 0; i < count; ++i) {
    const size_t at = mixed[i];
    uint32_t code = (bytes[at] & 0x1FU) << 6U | (bytes[at + 1] & 0x3FU);
    size_t length = 2;
    if (bytes[at] >= 0xE0) code = (code << 6U | (bytes[at + length++] & 0x3FU)) & 0xFFFFU;
    if (bytes[at] >= 0xF0) code = code << 6U | (bytes[at + length++] & 0x3FU);
    const auto kind = static_cast<char>(values[starts[code / 256] + code % 256]);
    kinds[at] = kind;
    kinds[at + 1] = kinds[at + length / 2] = kinds[at + length - 1] =
        static_cast<char>(kind | 0x80);
  }
}

/// Bit i says whether the tables allow a cut before byte i of the `size` at `block`, up to 64.
template <class Ops>
uint64_t wide_cuts(const WideTables& tables, const char* block, size_t size) {
  uint64_t pairs = high_bits<Ops, 3>(block);
  if (pairs == 0) return 0;
  pairs &= high_bits<Ops, 3>(block - 3) & ~high_bits<Ops, 4>(block);
  if (size < 64) pairs &= (uint64_t{1} << size) - 1;
  uint64_t mask = 0;
  for (; pairs != 0; pairs &= pairs - 1) {
    const size_t at = Ops::trailing_zeros(pairs);
    mask |= tables.may_cut(block + at) << at;
  }
  return mask;
}

template <class Ops>
size_t pattern_cuts(const PatternTables& tables, const char* text, size_t size, uint16_t* cuts) {
  alignas(64) char buffer[64 + kKernelWindow + 2 * kKernelPadding];
  char* const kinds = buffer + 64;
  write_kinds<Ops>(tables, text, size, kinds, cuts);
  kinds[-2] = kinds[-1] = PatternTables::kOutside;
  __builtin_memset(kinds + size, PatternTables::kOutside, kKernelPadding + 1);
  const WideTables wide = tables.wide;

  return write_cuts<Ops>(size, cuts, [&](size_t base) {
    uint64_t mask = 0;
    for (size_t at = 0; at < 64; at += Ops::kBytes) {
      const auto allowed = [&](size_t place) {
        const auto loaded = Ops::load(kinds + base + at + place - 2);
        return Ops::shuffle(tables.rules[place].data(),
                            place == 2 ? loaded : Ops::both(loaded, Ops::splat(15)));
      };
      mask |= Ops::share_a_bit(Ops::both(allowed(0), allowed(1)), Ops::both(allowed(2), allowed(3)))
              << at;
    }
    return wide.joined == nullptr ? mask : mask | wide_cuts<Ops>(wide, text + base, size - base);
  });
}

/// Bit i says whether byte i is in a PairTables::Bytes. Its low four bits choose an entry, and the
/// next three a bit of that.
template <class Ops>
uint64_t members(const uint8_t* set, typename Ops::Vector bytes) {
  static constexpr uint8_t kBits[16]{1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const auto entry = Ops::exclusive_or(
      Ops::shuffle(set, bytes), Ops::shuffle(set + 16, Ops::exclusive_or(bytes, Ops::splat(-128))));
  return Ops::share_a_bit(entry, Ops::shuffle(kBits, Ops::high_nibbles(bytes)));
}

/// The first pair that starts among the `count` bytes at `text`, or `count`. Reads a vector and a
/// byte.
template <class Ops>
size_t find_in_block(const PairTables& tables, const char* text, size_t count) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(text);
  const auto block = Ops::load(text);
  const auto next = Ops::load(text + 1);
  const uint64_t other = Ops::share_a_bit(next, Ops::splat(-128));
  const uint64_t firsts = (members<Ops>(tables.before_ascii.data(), block) & ~other) |
                          (members<Ops>(tables.before_other.data(), block) & other);
  uint64_t likely = members<Ops>(tables.singles.data(), block) |
                    (firsts & members<Ops>(tables.seconds.data(), next));
  for (; likely != 0; likely &= likely - 1) {
    const size_t at = Ops::trailing_zeros(likely);
    const uint64_t row = tables.pairs[size_t{4} * bytes[at] + bytes[at + 1] / 64];
    if ((row >> (bytes[at + 1] % 64) & 1U) != 0) return at < count ? at : count;
  }
  return count;
}

template <class Ops>
[[gnu::flatten]] size_t find_pair(const PairTables& tables, const char* text, size_t size) {
  size_t base = 0;
  for (; base + Ops::kBytes < size; base += Ops::kBytes) {
    if (!tables.has_ascii && Ops::share_a_bit(Ops::load(text + base), Ops::splat(-128)) == 0)
      continue;
    const size_t at = find_in_block<Ops>(tables, text + base, Ops::kBytes);
    if (at < Ops::kBytes) return base + at;
  }
  if (base == size) return size;
  char rest[Ops::kBytes + 1]{};
  __builtin_memcpy(rest, text + base, size - base);
  return base + find_in_block<Ops>(tables, rest, size - base);
}

template <class Ops>
Kernels vector_kernels() {
  return {pair_cuts<Ops>, pattern_cuts<Ops>, find_pair<Ops>};
}

}  // namespace tokenmill
