#include "dataset/permutation.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/hash.hpp"
#include "core/numbers.hpp"

namespace tokenmill {
Permutation::Permutation(uint64_t size, uint64_t seed, uint64_t stream)
    : size_(size),
      half_bits_(
          std::max(4U, static_cast<unsigned>(std::bit_width(saturating_sub(size, 1)) + 1) / 2)),
      half_mask_((uint64_t{1} << half_bits_) - 1) {
  uint64_t state = mix_bits(scramble_seed(seed) + stream);
  for (uint64_t& key : keys_) key = mix_bits(state += kGoldenStep);
}

// A Feistel network permutes a power of four. Passing through it until the result is in range
// permutes the range.
uint64_t Permutation::operator[](uint64_t place) const {
  for (;;) {
    uint64_t left = place >> half_bits_;
    uint64_t right = place & half_mask_;
    for (const uint64_t key : keys_) {
      left = std::exchange(right, left ^ (mix_bits(right + key) & half_mask_));
    }
    place = left << half_bits_ | right;
    if (place < size_) return place;
  }
}

uint64_t Permutation::place_of(uint64_t number) const {
  for (;;) {
    uint64_t left = number >> half_bits_;
    uint64_t right = number & half_mask_;
    for (size_t round = keys_.size(); round-- > 0;) {
      right = std::exchange(left, right ^ (mix_bits(left + keys_[round]) & half_mask_));
    }
    number = left << half_bits_ | right;
    if (number < size_) return number;
  }
}

}  // namespace tokenmill
