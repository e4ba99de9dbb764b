#include "tokenizer/model/merge_table.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

namespace tokenmill {

MergeTable::MergeTable(std::span<const Merge> merges) {
  const size_t buckets = std::bit_ceil(merges.size() / 4 + 2);
  bucket_shift_ = 64 - static_cast<unsigned>(std::countr_zero(buckets));
  size_t slots = merges.size() + 16;
  do {
    slots += slots / 4;
    pages_ = std::make_unique<Pages>(slots * sizeof(Slot) + buckets * sizeof(uint16_t),
                                     Pages::Size::huge);
    slots_ = {reinterpret_cast<Slot*>(pages_->data()), slots};
    shifts_ = {reinterpret_cast<uint16_t*>(slots_.data() + slots), buckets};
  } while (!choose_shifts(merges));

  std::fill(slots_.begin(), slots_.end(), Slot{UINT64_MAX, 0});
  for (const Merge& merge : merges) {
    const uint64_t pair = pair_of(merge.left, merge.right);
    const uint64_t hash = hash_of(pair);
    slots_[place_of(hash, shifts_[hash >> bucket_shift_])] = {pair << kRankBits | merge.rank,
                                                              merge.result};
  }
}

// Hash and displace: the largest buckets are placed first, while most slots are free.
bool MergeTable::choose_shifts(std::span<const Merge> merges) {
  const auto hash = [](const Merge& merge) { return hash_of(pair_of(merge.left, merge.right)); };
  std::vector<uint32_t> starts(shifts_.size() + 1);
  for (const Merge& merge : merges) ++starts[hash(merge) >> bucket_shift_];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<uint64_t> hashes(merges.size());
  for (const Merge& merge : merges) hashes[--starts[hash(merge) >> bucket_shift_]] = hash(merge);

  const auto size_of = [&](uint32_t bucket) { return starts[bucket + 1] - starts[bucket]; };
  std::vector<uint32_t> order(shifts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](auto a, auto b) { return size_of(a) > size_of(b); });

  std::vector<uint8_t> is_taken(slots_.size());
  for (const uint32_t bucket : order) {
    auto members = std::span(hashes).subspan(starts[bucket], size_of(bucket));
    std::sort(members.begin(), members.end());
    members = {members.begin(), std::unique(members.begin(), members.end())};
    uint16_t shift = 0;
    for (size_t placed = 0; placed < members.size();) {
      if (std::exchange(is_taken[place_of(members[placed], shift)], 1) == 0) {
        ++placed;
        continue;
      }
      while (placed > 0) is_taken[place_of(members[--placed], shift)] = 0;
      if (++shift == 0) return false;
    }
    shifts_[bucket] = shift;
  }
  return true;
}

}  // namespace tokenmill
