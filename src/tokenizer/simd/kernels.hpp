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
  /// For each byte that can start a character, the groups that never precede it inside a token.
  Table cuttable{};
  /// The same, rearranged for the vector kernels by `prepare`.
  Table group_rows{};
  Table cuttable_rows{};

  /// A Bloom filter of the pairs of three-byte characters that are adjacent inside a token. A pair
  /// whose bit is clear may also be cut. Han has so many characters that the byte test above finds
  /// almost no cuts. Null disables this test.
  const uint64_t* joined_wide = nullptr;
  static constexpr unsigned kWideBits = 20;
  /// The bit index is the top of this factor times the little-endian 64-bit word that starts at the
  /// pair. The factor's 16 low zero bits discard the two bytes after the pair.
  static constexpr uint64_t kWideFactor = uint64_t{0x9E3779B97F4B} << 16U;
  static size_t wide_bit(const char* boundary);

  void prepare();
};

/// Text may be cut between two three-byte characters if both allow it on that side, and their bit
/// is clear in `joined`.
struct WideTables {
  static constexpr uint8_t kCutBefore = 1;
  static constexpr uint8_t kCutAfter = 2;

  /// As CutTables::joined_wide. Null disables these cuts.
  const uint64_t* joined = nullptr;
  /// For each code point below U+10000.
  const uint8_t* sides = nullptr;

  [[gnu::always_inline]] static uint32_t code_at(const char* character) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(character);
    return (bytes[0] & 0xFU) << 12U | (bytes[1] & 0x3FU) << 6U | (bytes[2] & 0x3FU);
  }

  /// One if it may be cut there, and else zero. Reads five bytes from there on.
  [[gnu::always_inline]] uint64_t may_cut(const char* boundary) const {
    uint64_t bytes = 0;
    __builtin_memcpy(&bytes, boundary - 3, sizeof(bytes));
    const size_t bit = bytes * CutTables::kWideFactor >> (64 - CutTables::kWideBits);
    return ~joined[bit / 64] >> (bit % 64) & sides[code_at(boundary - 3)] / kCutAfter &
           sides[code_at(boundary)] & kCutBefore;
  }
};

/// Tables for cutting by a split pattern. Each byte gets the kind of its character, one of 16. Text
/// may be cut before a character if one of eight rules accepts the kinds at four positions: the two
/// bytes before the character, its first byte, and the byte after that.
struct PatternTables {
  /// The kind of positions outside the text.
  static constexpr uint8_t kOutside = 15;
  static constexpr size_t kContext = 4;

  /// The two levels of a CodePointTable of kinds.
  const uint32_t* starts = nullptr;
  const uint8_t* values = nullptr;
  /// For each of the four positions and each kind, a bit mask of the rules that accept it.
  std::array<std::array<uint8_t, 16>, kContext> rules{};
  /// More cuts, inside the pattern's words.
  WideTables wide;

  /// Marks a lead byte that does not determine its character's kind.
  static constexpr uint8_t kMixed = 0x40;
  /// Filled by `prepare` for the vector kernels: a byte's kind as given by the byte itself, by a
  /// lead byte one position earlier, and by a lead byte two positions earlier.
  std::array<CutTables::Table, 3> rows{};

  void prepare();
};

/// A set of pairs of bytes.
struct PairTables {
  /// Byte b is bit b / 16 % 8 of entry b / 128 * 16 + b % 16.
  using Bytes = std::array<uint8_t, 32>;

  std::array<uint64_t, size_t{256} * 4> pairs{};
  /// The vector kernels' prefilter: bytes that match with any next byte; first bytes of the other
  /// pairs, separated by whether the second byte is ASCII; and second bytes.
  Bytes singles{};
  Bytes before_ascii{};
  Bytes before_other{};
  Bytes seconds{};
  /// Whether a pair starts with ASCII.
  bool has_ascii = false;
};

/// How far a cut kernel reads past the end of the text, and writes past the last cut.
inline constexpr size_t kKernelPadding = 64;

/// The maximum input size of one call of a cut kernel.
inline constexpr size_t kKernelWindow = size_t{7} * 1024;

/// Some words, and the FrontTable to look them up in.
struct FrontProbe {
  static constexpr size_t kWordsAtOnce = 4;
  static constexpr size_t kMaxWords = 1024;
  /// An entry's offset is the sum of the key's halves times these, shifted down and masked.
  static constexpr uint64_t kFactors[2]{0x9E3779B97F4A7C15U, 9 * 0x9E3779B97F4A7C15U};
  static constexpr unsigned kUnusedBits = 41;

  const char* entries;
  uint64_t mask;
  const char* text;
  const uint16_t* bounds;
  /// A multiple of kWordsAtOnce.
  size_t words;
};

/// Appends the ids of the hits to `found`, and may write 64 bytes more. Returns the number of
/// misses, and for each writes its word's number times 2^16, plus the ids found before it.
template <class Id>
using ProbeFront = size_t (*)(const FrontProbe& probe, Id* found, uint32_t& found_count,
                              uint32_t* missed);

struct FrontProbes {
  ProbeFront<uint16_t> narrow;
  ProbeFront<uint32_t> wide;
};

/// The loops that look at every byte, for one instruction set.
struct Kernels {
  /// Both write the cut offsets in [1, size) of valid UTF-8, in order, and return their count. The
  /// three bytes before `text` must be readable and must end a character.
  size_t (*pair_cuts)(const CutTables& tables, const char* text, size_t size,
                      uint16_t* cuts) = nullptr;
  size_t (*pattern_cuts)(const PatternTables& tables, const char* text, size_t size,
                         uint16_t* cuts) = nullptr;

  /// Where the first pair starts, or `size`. The last byte is paired with a zero. Needs no padding.
  size_t (*find_pair)(const PairTables& tables, const char* text, size_t size) = nullptr;
  /// Null without AVX-512 VBMI2. WordCache has the plain loops.
  FrontProbes probe_front = {};
};

Kernels avx2_kernels();
Kernels avx512_kernels();
FrontProbes avx512_front_probes();

/// Throws if the CPU does not support the kernel.
Kernels kernels_for(Kernel kernel);

}  // namespace tokenmill
