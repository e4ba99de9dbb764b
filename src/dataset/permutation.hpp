#pragma once

#include <array>
#include <cstdint>

#include "core/hash.hpp"

namespace tokenmill {

inline constexpr uint64_t kGoldenStep = 0x9E3779B97F4A7C15;

constexpr uint64_t scramble_seed(uint64_t seed) { return mix_bits(seed + kGoldenStep); }

/// A seeded order of the numbers below `size`, in constant memory. docs/format.md defines it, and
/// the Python package has the same.
class Permutation {
 public:
  /// Each `stream` gives another order for the same seed.
  Permutation(uint64_t size, uint64_t seed, uint64_t stream = 0);

  uint64_t operator[](uint64_t place) const;
  [[nodiscard]] uint64_t place_of(uint64_t number) const;

 private:
  uint64_t size_;
  unsigned half_bits_;
  uint64_t half_mask_;
  std::array<uint64_t, 6> keys_{};
};

}  // namespace tokenmill
