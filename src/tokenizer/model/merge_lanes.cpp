#include "tokenizer/model/merge_lanes.hpp"

#include <cstring>

namespace tokenmill {
namespace {

// Every CPU has a vector minimum for floats, but not for integers. The offset makes each priority
// the bit pattern of a normal float, and such floats compare like their bit patterns.
using Floats [[gnu::vector_size(16)]] = float;
constexpr uint32_t order_of(uint32_t rank, size_t place) {
  return (rank << 8U) + static_cast<uint32_t>(place) + (1U << 23U);
}
constexpr uint32_t kNoMerge = order_of(MergeTable::kNever, 0);

Floats vector_min(Floats a, Floats b) { return a < b ? a : b; }

template <size_t Count>
Floats min_of(const uint32_t* orders) {
  if constexpr (Count == 4) {
    Floats four;
    std::memcpy(&four, orders, sizeof(four));
    return four;
  } else {
    return vector_min(min_of<Count / 2>(orders), min_of<Count / 2>(orders + Count / 2));
  }
}

}  // namespace

template <size_t Width>
inline typename MergeLanes<Width>::Pending MergeLanes<Width>::start_lookup(const MergeTable& table,
                                                                           Lane& lane, size_t place,
                                                                           Symbol left,
                                                                           Symbol right) {
  const MergeTable::Lookup lookup = table.start_lookup(left, right);
  __builtin_prefetch(lookup.slot);
  return {lookup, &lane, place};
}

template <size_t Width>
inline void MergeLanes<Width>::finish_lookups(std::span<const Pending> pending) {
  for (const auto& [lookup, lane, place] : pending) {
    const MergeTable::Found found = lookup.finish();
    lane->order[place] = order_of(found.rank, place);
    lane->results[place] = found.result;
  }
}

template <size_t Width>
inline uint32_t MergeLanes<Width>::Lane::best() const {
  Floats least = min_of<Width>(order.data());
  least = vector_min(least, Floats{least[2], least[3], least[0], least[1]});
  least = vector_min(least, Floats{least[1], least[0], least[3], least[2]});
  uint32_t bits = 0;
  std::memcpy(&bits, &least, sizeof(bits));
  return bits;
}

template <size_t Width>
size_t MergeLanes<Width>::add(const MergeTable& table, std::span<const Symbol> symbols) {
  Lane& lane = lanes_[used_];
  lane.order.fill(kNoMerge);
  for (size_t i = 0; i < Width; ++i) {
    lane.previous[i] = static_cast<uint8_t>(i - 1);
    lane.next[i] = static_cast<uint8_t>(i + 1);
  }
  lane.previous[0] = lane.next[symbols.size() - 1] = Width;
  lane.symbols[Width] = MergeTable::kEdge;
  lane.symbols[0] = symbols[0];
  Pending* pending = &pending_[pending_count_];
  pending_count_ += symbols.size() - 1;
  for (size_t i = 1; i < symbols.size(); ++i) {
    lane.symbols[i] = symbols[i];
    *pending++ = start_lookup(table, lane, i - 1, symbols[i - 1], symbols[i]);
  }
  return used_++;
}

template <size_t Width>
void MergeLanes<Width>::merge(const MergeTable& table) {
  size_t active = 0;
  for (Lane& lane : std::span(lanes_).first(used_)) active_[active++] = &lane;
  for (Pending* pending = pending_.data() + pending_count_; active > 0;) {
    finish_lookups({pending_.data(), pending});
    size_t still_active = 0;
    for (Lane* const lane : std::span(active_).first(active)) {
      const uint32_t best = lane->best();
      active_[still_active] = lane;
      places_[still_active] = static_cast<uint8_t>(best);
      still_active += best < kNoMerge ? 1 : 0;
    }
    active = still_active;

    pending = pending_.data();
    for (size_t i = 0; i < active; ++i) {
      Lane& lane = *active_[i];
      const size_t left = places_[i];
      const size_t right = lane.next[left];
      const size_t before = lane.previous[left];
      const size_t after = lane.next[right];
      const Symbol joined = lane.results[left];
      *pending++ = start_lookup(table, lane, before, lane.symbols[before], joined);
      *pending++ = start_lookup(table, lane, left, joined, lane.symbols[after]);
      lane.symbols[left] = joined;
      lane.order[right] = kNoMerge;
      lane.next[left] = static_cast<uint8_t>(after);
      lane.previous[after] = static_cast<uint8_t>(left);
    }
  }
}

template class MergeLanes<16>;
template class MergeLanes<64>;

}  // namespace tokenmill
