#include <immintrin.h>

#include "tokenizer/simd/vector_kernels.hpp"

namespace tokenmill {
namespace {

struct Avx2 {
  using Vector = __m256i;
  static constexpr size_t kBytes = 32;

  static Vector load(const char* at) {
    return _mm256_loadu_si256(reinterpret_cast<const Vector*>(at));
  }
  static void store(char* at, Vector bytes) {
    _mm256_storeu_si256(reinterpret_cast<Vector*>(at), bytes);
  }
  static Vector both(Vector a, Vector b) { return _mm256_and_si256(a, b); }
  static Vector high_nibbles(Vector bytes) { return both(_mm256_srli_epi16(bytes, 4), splat(15)); }
  static Vector splat(int8_t byte) { return _mm256_set1_epi8(byte); }
  static Vector exclusive_or(Vector a, Vector b) { return _mm256_xor_si256(a, b); }
  static Vector subtract_saturating(Vector a, Vector b) { return _mm256_subs_epi8(a, b); }
  static Vector shuffle(const uint8_t* row, Vector index) {
    const __m128i table = _mm_loadu_si128(reinterpret_cast<const __m128i*>(row));
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table), index);
  }
  static uint64_t share_a_bit(Vector a, Vector b) {
    const Vector none = _mm256_cmpeq_epi8(_mm256_and_si256(a, b), _mm256_setzero_si256());
    return ~static_cast<uint32_t>(_mm256_movemask_epi8(none));
  }
  static uint64_t trailing_zeros(uint64_t mask) { return _tzcnt_u64(mask); }
};

}  // namespace

Kernels avx2_kernels() { return vector_kernels<Avx2>(); }

}  // namespace tokenmill
