#include "input/work.hpp"

#include <algorithm>
#include <utility>

#include "core/numbers.hpp"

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

ByteRange Work::range_of(uint64_t rank) const {
  return {plan_.bytes_before(plan_.first_part_of(rank)),
          plan_.bytes_before(plan_.first_part_of(rank + 1))};
}

ByteRange Work::first_piece(ByteRange range) const {
  return {range.begin, std::min(range.end, plan_.bytes_before(plan_.part_at(range.begin) + 1))};
}

uint64_t Work::corpus_byte(uint64_t at) const {
  const uint64_t number = plan_.part_at(at);
  return plan_.part(number).begin + at - plan_.bytes_before(number);
}

Part Work::part(ByteRange piece) const {
  const size_t index = plan_.range_of(plan_.part_at(piece.begin));
  const Part& gap = gaps_[index];
  const uint64_t begin = corpus_byte(piece.begin);
  const uint64_t end = begin + piece.size();
  const Part inner = inputs_.part(begin, end);
  return {begin == ranges_[index].begin ? gap.begin : std::max(inner.begin, gap.begin),
          end == ranges_[index].end ? gap.end : std::max(inner.end, gap.begin)};
}

uint64_t Work::fair_cut(ByteRange rest, double reading_share) const {
  constexpr uint64_t kUsualRowGroup = 128 * kMiB;

  const uint64_t middle = rest.begin + rest.size() / 2;
  const uint64_t byte = corpus_byte(middle);
  const uint64_t input = inputs_.part(byte, byte + 1).begin.input;
  const InputShape& shape = inputs_.shape(input);
  if (!shape.is_sequential && shape.rows == 0) return middle;

  const uint64_t into_file = byte - inputs_.byte_of({input, 0});
  if (into_file <= rest.size() / 4) return middle - into_file;

  // Moving the cut on by d: half + d = share * (passed + d) + half - d.
  const uint64_t passed = shape.is_sequential ? into_file : std::min(into_file, kUsualRowGroup);
  const auto later =
      static_cast<uint64_t>(reading_share * static_cast<double>(passed) / (2 - reading_share));
  return std::min(rest.end, middle + std::min(later, shape.weight - into_file));
}

}  // namespace tokenmill
