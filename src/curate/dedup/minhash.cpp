#include "curate/dedup/minhash.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "core/hash.hpp"

namespace tokenmill {
namespace {

// Row i permutes 32-bit numbers by multiplying them with an odd factor. Even rows take the low half
// of a shingle's hash and odd rows the high half, so that shingles rarely collide in all rows.
constexpr std::array<uint32_t, kSketchRows> kFactors = [] {
  std::array<uint32_t, kSketchRows> factors{};
  for (size_t row = 0; row < kSketchRows; ++row) {
    factors[row] = static_cast<uint32_t>(mix_bits(row + 1)) | 1U;
  }
  return factors;
}();

// The one algorithm, over the compiler's vectors. Seven vectors of minima and seven of factors stay
// in registers, so AVX-512 needs one pass over the shingles, AVX2 two, and 128-bit vectors four.
template <class Lanes, class Pairs>
[[gnu::always_inline]] inline void update_minima(std::span<const uint64_t> shingles,
                                                 uint32_t* minima) {
  constexpr size_t kVectors = 7;
  constexpr size_t kLanes = sizeof(Lanes) / sizeof(uint32_t);
  for (size_t first = 0; first < kSketchRows; first += kVectors * kLanes) {
    Lanes least[kVectors];
    Lanes factors[kVectors];
#pragma GCC unroll 7
    for (size_t i = 0; i < kVectors; ++i) {
      std::memcpy(&least[i], minima + first + i * kLanes, sizeof(Lanes));
      std::memcpy(&factors[i], &kFactors[first + i * kLanes], sizeof(Lanes));
    }
    for (const uint64_t shingle : shingles) {
      const auto halves = reinterpret_cast<Lanes>(Pairs{} + shingle);
#pragma GCC unroll 7
      for (size_t i = 0; i < kVectors; ++i) {
        const Lanes permuted = halves * factors[i];
        const Lanes before = least[i];
        least[i] = permuted < before ? permuted : before;
      }
    }
#pragma GCC unroll 7
    for (size_t i = 0; i < kVectors; ++i)
      std::memcpy(minima + first + i * kLanes, &least[i], sizeof(Lanes));
  }
}

void update_portable(std::span<const uint64_t> shingles, uint32_t* minima) {
  using Lanes [[gnu::vector_size(16)]] = uint32_t;
  using Pairs [[gnu::vector_size(16)]] = uint64_t;
  update_minima<Lanes, Pairs>(shingles, minima);
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void update_avx2(std::span<const uint64_t> shingles, uint32_t* minima) {
  using Lanes [[gnu::vector_size(32)]] = uint32_t;
  using Pairs [[gnu::vector_size(32)]] = uint64_t;
  update_minima<Lanes, Pairs>(shingles, minima);
}

[[gnu::target("avx512f")]] void update_avx512(std::span<const uint64_t> shingles,
                                              uint32_t* minima) {
  using Lanes [[gnu::vector_size(64)]] = uint32_t;
  using Pairs [[gnu::vector_size(64)]] = uint64_t;
  update_minima<Lanes, Pairs>(shingles, minima);
}
#endif

}  // namespace

MinHasher::MinHasher([[maybe_unused]] Kernel kernel) : update_(update_portable) {
#ifdef __x86_64__
  if (kernel == Kernel::avx2) update_ = update_avx2;
  if (kernel == Kernel::avx512) update_ = update_avx512;
#endif
}

void MinHasher::add(std::span<const uint64_t> shingles) {
  if (shingles.empty()) return;
  if (std::exchange(is_empty_, false)) minima_.fill(UINT32_MAX);
  update_(shingles, minima_.data());
}

// A minimum's high bits are zeros, so a multiplication spreads its low bits upwards.
Sketch MinHasher::finish() {
  if (std::exchange(is_empty_, true)) return {};
  std::array<uint8_t, kSketchRows> rows{};
  for (size_t row = 0; row < kSketchRows; ++row) {
    rows[row] = static_cast<uint8_t>(minima_[row] * 0x9E3779B1U >> 24U);
  }
  return std::bit_cast<Sketch>(rows);
}

}  // namespace tokenmill
