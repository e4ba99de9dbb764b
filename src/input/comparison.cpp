#include "input/comparison.hpp"

#include <algorithm>

#include "core/numbers.hpp"

namespace tokenmill {

std::optional<std::string> difference_between(const InputList& own, const InputList& other) {
  const InputNames own_names(own);
  const InputNames other_names(other);
  const auto sees_more = [&](uint64_t input) {
    return fmt::format("also has {}", own.path(input));
  };
  const auto sees_less = [&](uint64_t input) { return fmt::format("lacks {}", other.path(input)); };

  const uint64_t common = std::min(own.size(), other.size());
  for (uint64_t input = 0; input < common; ++input) {
    if (own.path(input) != other.path(input) && own_names[input] != other_names[input]) {
      if (own.size() < other.size()) return sees_less(input);
      if (own.size() > other.size()) return sees_more(input);
      return fmt::format("has {} in place of {}", own.path(input), other.path(input));
    }
    if (own.stamp(input).size != other.stamp(input).size) {
      return fmt::format("has {} with {}, not {}", own.path(input),
                         format_count(own.stamp(input).size, "byte"),
                         format_count(other.stamp(input).size));
    }
  }
  if (own.size() > common) return sees_more(common);
  if (other.size() > common) return sees_less(common);
  return {};
}

std::vector<Extent> spot_checks(const InputList& inputs) {
  constexpr uint64_t kSpots = 64;
  constexpr uint64_t kSpotBytes = 256 * kKiB;
  constexpr uint64_t kMaxFiles = 1024;

  const uint64_t stride = std::max(kSpotBytes, divide_up(inputs.file_bytes(), kSpots));
  const uint64_t one_file_in = divide_up(inputs.size(), kMaxFiles);
  std::vector<Extent> spots;
  std::string block;
  uint64_t start = 0;
  for (uint64_t input = 0; input < inputs.size(); start += inputs.stamp(input++).size) {
    const uint64_t end = start + inputs.stamp(input).size;
    for (uint64_t spot = start / stride * stride; spot < end && !inputs.is_remote(input);
         spot += stride) {
      const uint64_t from = std::max(spot, start);
      const uint64_t length = saturating_sub(std::min(spot + kSpotBytes, end), from);
      if (length == 0 || (from != spot && input % one_file_in != 0)) continue;
      block.resize(length);
      block.resize(File::open(inputs.path(input)).read_at(from - start, block));
      spots.push_back({input, from - start, block.size(), hash_bytes(block)});
    }
  }
  return spots;
}

}  // namespace tokenmill
