#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "tokenizer/kernel.hpp"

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

  /// Two characters of three bytes may also be parted if the bit of their six bytes is clear. Han
  /// has so many that the test above finds hardly a cut. Null if there is no such test.
  const uint64_t* joined_wide = nullptr;
  static constexpr unsigned kWideBits = 20;
  /// The bit is the top of this times the little-endian word at the first of the six. Its two other
  /// bytes are multiplied out of the word.
  static constexpr uint64_t kWideFactor = uint64_t{0x9E3779B97F4B} << 16U;
  static size_t wide_bit(const char* boundary);

  void prepare();
};

/// Each byte has the kind of its character, one of 16. Text may be cut before a character if one of
/// eight rules allows the kinds of the two bytes before it, its own, and that of its second byte
/// or the byte after it.
struct PatternTables {
  /// The kind of what lies outside the text.
  static constexpr uint8_t kOutside = 15;
  static constexpr size_t kContext = 4;

  /// The two levels of a CodePointTable of kinds.
  const uint32_t* starts = nullptr;
  const uint8_t* values = nullptr;
  /// For each of the four places and each kind, the rules that allow it.
  std::array<std::array<uint8_t, 16>, kContext> rules{};
  /// The kind of a lead byte whose characters the rules tell apart.
  static constexpr uint8_t kMixed = 0x40;
  /// For the vector kernels, by `prepare`: the kind of a byte by itself, by the lead byte just
  /// before it, and by the one two before it.
  std::array<CutTables::Table, 3> rows{};

  void prepare();
};

/// A set of pairs of bytes.
struct PairTables {
  /// Byte b is bit b / 16 % 8 of entry b / 128 * 16 + b % 16.
  using Bytes = std::array<uint8_t, 32>;

  std::array<uint64_t, size_t{256} * 4> pairs{};
  /// The vector kernels' first sieve: bytes that count whatever follows, and of the other pairs
  /// the first bytes, apart by whether ASCII follows, and the second bytes.
  Bytes singles{};
  Bytes before_ascii{};
  Bytes before_other{};
  Bytes seconds{};
};

/// How far a cut kernel reads past the end of the text, and writes past the last cut.
inline constexpr size_t kKernelPadding = 64;

/// The most text that a cut kernel takes at once.
inline constexpr size_t kKernelWindow = size_t{7} * 1024;

/// The loops that look at every byte, for one instruction set.
struct Kernels {
  /// Both write, in order, each offset from 1 to `size` - 1 before which valid UTF-8 may be cut,
  /// and return their number. The three bytes before `text` must be readable, and end a character.
  size_t (*pair_cuts)(const CutTables& tables, const char* text, size_t size, uint16_t* cuts);
  size_t (*pattern_cuts)(const PatternTables& tables, const char* text, size_t size,
                         uint16_t* cuts);

  /// Where the first pair starts, or `size`. The last byte is paired with a zero. Needs no padding.
  size_t (*find_pair)(const PairTables& tables, const char* text, size_t size);
};

Kernels avx2_kernels();
Kernels avx512_kernels();

/// Throws if the processor cannot run them.
Kernels kernels_for(Kernel kernel);

}  // namespace tokenmill
