#include "tokenmill/input/work.hpp"

#include <algorithm>
#include <utility>

namespace tokenmill {
namespace {

std::vector<ByteRange> ranges_of(const InputList& inputs, std::span<const Part> gaps) {
  std::vector<ByteRange> ranges;
  for (const Part& gap : gaps) {
    const uint64_t begin = inputs.byte_of(gap.begin);
    ranges.push_back({begin, std::max(inputs.byte_of(gap.end), begin + 1)});
  }
  return ranges;
}

}  // namespace

std::vector<Part> uncovered(const InputList& inputs, std::span<const Part> done) {
  std::vector<Part> gaps;
  Position at = inputs.start_at({});
  const auto add_gap_before = [&](Position next) {
    if (at >= next) return;
    while (next.offset == 0) next = inputs.end_of(next.input - 1);
    gaps.push_back({at, next});
  };
  for (const Part& part : done) {
    add_gap_before(part.begin);
    at = inputs.start_at(part.end);
  }
  add_gap_before({inputs.size(), 0});
  return gaps;
}

Work::Work(const InputList& inputs, std::vector<Part> gaps, std::optional<uint64_t> part_size,
           uint64_t ranks)
    : inputs_(inputs),
      gaps_(std::move(gaps)),
      ranges_(ranges_of(inputs, gaps_)),
      plan_(ranges_, part_size, ranks) {}

Part Work::part(uint64_t number) const {
  const size_t index = plan_.range_of(number);
  const Part& gap = gaps_[index];
  const ByteRange bytes = plan_.part(number);
  const Part inner = inputs_.part(bytes.begin, bytes.end);
  return {bytes.begin == ranges_[index].begin ? gap.begin : std::max(inner.begin, gap.begin),
          bytes.end == ranges_[index].end ? gap.end : std::max(inner.end, gap.begin)};
}

}  // namespace tokenmill
