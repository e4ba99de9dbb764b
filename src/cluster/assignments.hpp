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
  ByteRange stolen_range;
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

/// Hands the stolen ranges to idle ranks. For each rank that stays idle, it asks one of the slowest
/// ranks to give up work. An idle rank stays idle until it gets work, so no range is ever lost.
std::vector<Assignment> assign_work(std::span<const RankState> states);

}  // namespace tokenmill
