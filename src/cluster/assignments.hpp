#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/position.hpp"

namespace tokenmill {

/// What a rank tells the leader in each round.
struct RankState {
  uint64_t bytes_done = 0;
  double spare_seconds = 0;
  /// Its answer to the last round's `give`.
  ByteRange gift;
  bool is_idle = false;
  bool is_stopping = false;
};

/// What the leader answers.
struct Assignment {
  ByteRange take;
  bool give = false;
  bool stop = false;
  /// This is the last round, for all ranks.
  bool leave = false;
};

/// Hands the gifts to idle ranks, and asks one of the slowest for each that stays idle. A rank is
/// idle until it is given work, so the next round has a taker for every gift.
std::vector<Assignment> assign_work(std::span<const RankState> states);

}  // namespace tokenmill
