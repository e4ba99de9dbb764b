#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "cluster/group.hpp"
#include "core/tally.hpp"

namespace tokenmill {

inline Tally total_of(const Group& ranks, const Tally& mine) {
  auto counts = std::bit_cast<std::array<uint64_t, sizeof(Tally) / sizeof(uint64_t)>>(mine);
  ranks.sum(counts);
  return std::bit_cast<Tally>(counts);
}

}  // namespace tokenmill
