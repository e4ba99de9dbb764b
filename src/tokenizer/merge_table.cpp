#include "merge_table.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace tokenmill {
namespace {

constexpr uint64_t kFree = UINT64_MAX;

}  // namespace

MergeTable::MergeTable(std::span<const Merge> merges) {
  const size_t buckets = std::bit_ceil(merges.size() / 4 + 2);
  bucket_shift_ = 64 - static_cast<unsigned>(std::countr_zero(buckets));
  size_t slots = merges.size() + 16;
  do {
    slots += slots / 4;
    const size_t slot_bytes = slots * sizeof(Slot);
    pages_ = std::make_unique<Pages>(slot_bytes + buckets * sizeof(uint16_t), Pages::Size::huge);
    slots_ = {reinterpret_cast<Slot*>(pages_->data()), slots};
    shifts_ = {reinterpret_cast<uint16_t*>(pages_->data() + slot_bytes), buckets};
  } while (!try_to_place(merges));
}

// Hash and displace: the fullest buckets choose first, while most slots are free.
bool MergeTable::try_to_place(std::span<const Merge> merges) {
  const auto hash = [](const Merge& merge) { return hash_of(pair_of(merge.left, merge.right)); };
  std::vector<uint32_t> starts(shifts_.size() + 1);
  for (const Merge& merge : merges) ++starts[hash(merge) >> bucket_shift_];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<const Merge*> by_bucket(merges.size());
  for (const Merge& merge : merges) by_bucket[--starts[hash(merge) >> bucket_shift_]] = &merge;

  const auto size_of = [&](uint32_t bucket) { return starts[bucket + 1] - starts[bucket]; };
  std::vector<uint32_t> order(shifts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](auto a, auto b) { return size_of(a) > size_of(b); });

  std::fill(slots_.begin(), slots_.end(), Slot{kFree, 0});
  for (const uint32_t bucket : order) {
    const auto members = std::span(by_bucket).subspan(starts[bucket], size_of(bucket));
    uint16_t shift = 0;
    for (size_t placed = 0; placed < members.size();) {
      const Merge& merge = *members[placed];
      Slot& slot = slots_[slot_of(hash(merge), shift)];
      if (slot.pair_and_rank == kFree) {
        slot = {pair_of(merge.left, merge.right) << kRankBits | merge.rank, merge.result};
        ++placed;
        continue;
      }
      while (placed > 0) slots_[slot_of(hash(*members[--placed]), shift)] = {kFree, 0};
      if (++shift == 0) return false;
    }
    shifts_[bucket] = shift;
  }
  return true;
}

}  // namespace tokenmill
