// WordCache's probe of the front table, for four words at a time: one in each 128-bit lane.

#include <immintrin.h>

#include "tokenizer/simd/kernels.hpp"

namespace tokenmill {
namespace {

constexpr size_t kLanes = FrontProbe::kWordsAtOnce;
// How many words ahead an entry is prefetched. They take about as long as a load from memory.
constexpr size_t kAhead = 128;

template <class AddressOf>
__m512i load_lanes(AddressOf address_of) {
  const auto load = [&](size_t lane) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(address_of(lane)));
  };
  __m512i lanes = _mm512_maskz_broadcast_i32x4(0xFFFF, load(0));
  lanes = _mm512_mask_broadcast_i32x4(lanes, 0x00F0, load(1));
  lanes = _mm512_mask_broadcast_i32x4(lanes, 0x0F00, load(2));
  return _mm512_mask_broadcast_i32x4(lanes, 0xF000, load(3));
}

__m512i in_each_lane(uint64_t low, uint64_t high) {
  return _mm512_maskz_broadcast_i32x4(
      0xFFFF, _mm_set_epi64x(static_cast<int64_t>(high), static_cast<int64_t>(low)));
}

__m512i swap_halves(__m512i lanes) {
  return _mm512_maskz_shuffle_epi32(0xFFFF, lanes, _MM_PERM_BADC);
}

/// Each word's key, and in the lower half of another lane, its entry's offset.
struct Lookups {
  alignas(64) uint64_t keys[2 * FrontProbe::kMaxWords];
  alignas(64) uint64_t offsets[2 * (FrontProbe::kMaxWords + kAhead)];
};

// As FrontTable::key_of and entry_for. A word of over 16 bytes gets the length 0.
void start_lookups(const FrontProbe& probe, Lookups& lookups) {
  alignas(64) uint16_t lengths[FrontProbe::kMaxWords];
  for (size_t first = 0; first < probe.words; first += 32) {
    const __mmask32 some = probe.words - first < 32 ? (1U << (probe.words - first)) - 1 : ~0U;
    const __m512i length =
        _mm512_sub_epi16(_mm512_maskz_loadu_epi16(some, probe.bounds + first + 1),
                         _mm512_maskz_loadu_epi16(some, probe.bounds + first));
    const __mmask32 is_short = _mm512_cmple_epu16_mask(length, _mm512_set1_epi16(16));
    _mm512_store_si512(lengths + first, _mm512_maskz_mov_epi16(is_short, length));
  }
  constexpr int64_t kEachByte = 0x0101010101010101;
  const __m512i own_length = _mm512_set_epi64(6 * kEachByte, 6 * kEachByte, 4 * kEachByte,
                                              4 * kEachByte, 2 * kEachByte, 2 * kEachByte, 0, 0);
  const __m512i places = in_each_lane(0x0706050403020100, 0x0F0E0D0C0B0A0908);
  const __m512i factors = in_each_lane(FrontProbe::kFactors[0], FrontProbe::kFactors[1]);
  const __m512i mask = _mm512_set1_epi64(static_cast<int64_t>(probe.mask));
  const char* const text = probe.text;
  const char* const entries = probe.entries;
  const uint16_t* const bounds = probe.bounds;
  for (size_t first = 0, words = probe.words; first < words; first += kLanes) {
    int64_t four = 0;
    __builtin_memcpy(&four, lengths + first, sizeof(four));
    const __m512i length = _mm512_shuffle_epi8(_mm512_set1_epi64(four), own_length);
    const __m512i key =
        _mm512_mask_mov_epi8(load_lanes([&](size_t lane) { return text + bounds[first + lane]; }),
                             _mm512_cmpge_epu8_mask(places, length), _mm512_set1_epi8(-1));
    const __m512i terms = _mm512_mullo_epi64(key, factors);
    const __m512i hash = _mm512_add_epi64(terms, swap_halves(terms));
    _mm512_store_si512(lookups.keys + 2 * first, key);
    _mm512_store_si512(
        lookups.offsets + 2 * first,
        _mm512_and_si512(_mm512_maskz_srli_epi64(0xFF, hash, FrontProbe::kUnusedBits), mask));
  }
  __builtin_memset(lookups.offsets + 2 * probe.words, 0, 2 * kAhead * sizeof(uint64_t));
  for (size_t word = 0; word < kAhead; ++word)
    __builtin_prefetch(entries + lookups.offsets[2 * word]);
}

template <class Id>
size_t probe_front(const FrontProbe& probe, Id* found, uint32_t& found_count, uint32_t* missed) {
  Lookups lookups;  // NOLINT(*-member-init): start_lookups writes all that is read.
  start_lookups(probe, lookups);

  /// Four words, of which at least one has missed.
  struct Group {
    uint32_t kept;  // A bit for each of their ids.
    uint16_t found_before;
    uint8_t hits;  // Two bits for each.
    uint8_t number;
  };
  Group groups[FrontProbe::kMaxWords / kLanes];
  Group* group = groups;
  constexpr bool kIsNarrow = sizeof(Id) == 2;
  const __m512i places = kIsNarrow ? in_each_lane(0x0003000200010000, 0x0007000600050004)
                                   : in_each_lane(0x0000000100000000, 0x0000000300000002);
  const __m512i last_id = _mm512_set1_epi32(kIsNarrow ? 0x0F0E0F0E : 0x0F0E0D0C);
  const char* const entries = probe.entries;
  size_t count = found_count;
  for (size_t first = 0, words = probe.words; first < words; first += kLanes) {
    const uint64_t* const offsets = lookups.offsets + 2 * first;
    for (size_t lane = 0; lane < kLanes; ++lane)
      __builtin_prefetch(entries + offsets[2 * (kAhead + lane)]);
    const __m512i keys = load_lanes([&](size_t lane) { return entries + offsets[2 * lane]; });
    const __m512i ids = load_lanes([&](size_t lane) { return entries + offsets[2 * lane] + 16; });
    const __m512i half = _mm512_xor_si512(keys, _mm512_load_si512(lookups.keys + 2 * first));
    const __m512i difference = _mm512_or_si512(half, swap_halves(half));
    const __mmask8 hits = _mm512_testn_epi64_mask(difference, difference);
    const __m512i counts = _mm512_maskz_mov_epi64(hits, _mm512_shuffle_epi8(ids, last_id));
    uint32_t kept = 0;
    if constexpr (kIsNarrow) {
      kept = _mm512_cmplt_epu16_mask(places, counts);
      _mm512_storeu_si512(found + count, _mm512_mask_compress_epi16(ids, kept, ids));
    } else {
      kept = _mm512_cmplt_epu32_mask(places, counts);
      _mm512_storeu_si512(found + count,
                          _mm512_mask_compress_epi32(ids, static_cast<__mmask16>(kept), ids));
    }
    *group = {kept, static_cast<uint16_t>(count), hits, static_cast<uint8_t>(first / kLanes)};
    group += hits != 0xFF ? 1 : 0;
    count += __builtin_popcount(kept);
  }
  found_count = static_cast<uint32_t>(count);

  size_t misses = 0;
  for (const Group* each = groups; each != group; ++each) {
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      const uint32_t earlier = each->kept & ((1U << (lane * 16 / sizeof(Id))) - 1);
      const auto word = static_cast<uint32_t>(each->number * kLanes + lane);
      missed[misses] = word << 16U | (each->found_before + __builtin_popcount(earlier));
      misses += ~each->hits >> (2 * lane) & 1U;
    }
  }
  return misses;
}

}  // namespace

FrontProbes avx512_front_probes() { return {probe_front<uint16_t>, probe_front<uint32_t>}; }

}  // namespace tokenmill
