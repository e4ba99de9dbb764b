#include "cluster/assignments.hpp"

#include <algorithm>

namespace tokenmill {

std::vector<Assignment> assign_work(std::span<const RankState> states) {
  std::vector<size_t> idle;
  std::vector<size_t> givers;
  Assignment common;
  for (size_t rank = 0; rank < states.size(); ++rank) {
    const RankState& state = states[rank];
    if (state.is_idle) idle.push_back(rank);
    if (!state.is_idle && state.spare_seconds > 0) givers.push_back(rank);
    common.stop = common.stop || state.is_stopping;
  }
  const auto has_gift = [](const RankState& state) { return state.gift.size() > 0; };
  common.leave = idle.size() == states.size() &&
                 (common.stop || std::none_of(states.begin(), states.end(), has_gift));

  std::vector<Assignment> orders(states.size(), common);
  if (common.stop) return orders;

  size_t busy_again = 0;
  for (const RankState& state : states) {
    if (has_gift(state)) orders[idle.at(busy_again++)].take = state.gift;
  }
  std::sort(givers.begin(), givers.end(),
            [&](size_t a, size_t b) { return states[a].spare_seconds > states[b].spare_seconds; });
  givers.resize(std::min(givers.size(), idle.size() - busy_again));
  for (const size_t rank : givers) orders[rank].give = true;
  return orders;
}

}  // namespace tokenmill
