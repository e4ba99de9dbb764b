#include "cluster/assignments.hpp"

#include <algorithm>

namespace tokenmill {

std::vector<Assignment> assign_work(std::span<const RankState> states) {
  std::vector<size_t> idle;
  std::vector<size_t> victims;
  Assignment common;
  for (size_t rank = 0; rank < states.size(); ++rank) {
    const RankState& state = states[rank];
    if (state.is_idle) idle.push_back(rank);
    if (!state.is_idle && state.spare_seconds > 0) victims.push_back(rank);
    common.stop = common.stop || state.is_stopping;
  }
  const auto has_range = [](const RankState& state) { return state.stolen_range.size() > 0; };
  common.leave = idle.size() == states.size() &&
                 (common.stop || std::none_of(states.begin(), states.end(), has_range));

  std::vector<Assignment> assignments(states.size(), common);
  if (common.stop) return assignments;

  size_t busy_again = 0;
  for (const RankState& state : states) {
    if (has_range(state)) assignments[idle.at(busy_again++)].take = state.stolen_range;
  }
  std::sort(victims.begin(), victims.end(),
            [&](size_t a, size_t b) { return states[a].spare_seconds > states[b].spare_seconds; });
  victims.resize(std::min(victims.size(), idle.size() - busy_again));
  for (const size_t rank : victims) assignments[rank].give = true;
  return assignments;
}

}  // namespace tokenmill
