#pragma once

// Include <immintrin.h> first. The tests include an emulation of it instead, so that these
// operations are checked on processors without AVX-512 too.

#include <cstddef>
#include <cstdint>

namespace tokenmill {

/// `Tag` is a type private to the including file, so the two builds get distinct symbols.
template <class Tag>
struct Avx512 {
  using Vector = __m512i;
  static constexpr size_t kBytes = 64;

  static Vector load(const char* at) { return _mm512_loadu_si512(at); }
  static void store(char* at, Vector bytes) { _mm512_storeu_si512(at, bytes); }
  static Vector both(Vector a, Vector b) { return _mm512_and_si512(a, b); }
  static Vector high_nibbles(Vector bytes) { return both(_mm512_srli_epi16(bytes, 4), splat(15)); }
  static Vector splat(int8_t byte) { return _mm512_set1_epi8(byte); }
  static Vector exclusive_or(Vector a, Vector b) { return _mm512_xor_si512(a, b); }
  static Vector subtract_saturating(Vector a, Vector b) { return _mm512_subs_epi8(a, b); }
  static Vector shuffle(const uint8_t* row, Vector index) {
    const __m128i table = _mm_loadu_si128(reinterpret_cast<const __m128i*>(row));
    return _mm512_shuffle_epi8(_mm512_maskz_broadcast_i32x4(0xFFFF, table), index);
  }
  static uint64_t share_a_bit(Vector a, Vector b) { return _mm512_test_epi8_mask(a, b); }
  static uint64_t trailing_zeros(uint64_t mask) { return mask == 0 ? 64 : __builtin_ctzll(mask); }
};

}  // namespace tokenmill
