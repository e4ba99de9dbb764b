#include "input/plan.hpp"

#include <algorithm>
#include <utility>

#include "core/numbers.hpp"

namespace tokenmill {
namespace {

uint64_t default_part_size(std::span<const ByteRange> ranges, uint64_t ranks) {
  constexpr uint64_t kSmallest = 64 * kKiB;  // Below this a shard is mostly HDF5 structure.
  constexpr uint64_t kComfortable = 16 * kMiB;
  constexpr uint64_t kLargest = 256 * kMiB;
  constexpr uint64_t kPartsWanted = 8;  // A kill then loses an eighth of the work at most.
  uint64_t bytes = 0;
  for (const ByteRange& range : ranges) bytes += range.size();
  const uint64_t share = divide_up(bytes, ranks);
  const uint64_t parts = std::max(std::clamp<uint64_t>(share / kComfortable, 1, kPartsWanted),
                                  divide_up(share, kLargest));
  return std::max(kSmallest, divide_up(share, parts));
}

}  // namespace

Plan::Plan(std::vector<ByteRange> ranges, std::optional<uint64_t> part_size, uint64_t ranks)
    : ranges_(std::move(ranges)),
      ranks_(ranks),
      part_size_(part_size.value_or(default_part_size(ranges_, ranks))) {
  for (const ByteRange& range : ranges_) {
    first_part_.push_back(parts() + divide_up(range.size(), part_size_));
    bytes_before_.push_back(bytes() + range.size());
  }
}

size_t Plan::range_of(uint64_t number) const {
  const auto after = std::upper_bound(first_part_.begin(), first_part_.end(), number);
  return static_cast<size_t>(after - first_part_.begin()) - 1;
}

ByteRange Plan::part(uint64_t number) const {
  const size_t range = range_of(number);
  const uint64_t begin = ranges_[range].begin + (number - first_part_[range]) * part_size_;
  return {begin, std::min(begin + part_size_, ranges_[range].end)};
}

uint64_t Plan::bytes_before(uint64_t number) const {
  const size_t range = range_of(number);
  return bytes_before_[range] + (number - first_part_[range]) * part_size_;
}

uint64_t Plan::part_at(uint64_t at) const {
  const auto after = std::upper_bound(bytes_before_.begin(), bytes_before_.end(), at);
  const auto range = static_cast<size_t>(after - bytes_before_.begin()) - 1;
  return first_part_[range] + (at - bytes_before_[range]) / part_size_;
}

// A part goes to the rank whose equal share of the bytes holds the part's middle.
uint64_t Plan::first_part_of(uint64_t rank) const {
  const uint64_t share_start = bytes() / ranks_ * rank + bytes() % ranks_ * rank / ranks_;
  uint64_t low = 0;
  uint64_t high = parts();
  while (low < high) {
    const uint64_t middle = low + (high - low) / 2;
    if (bytes_before(middle) + part(middle).size() / 2 < share_start) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace tokenmill
