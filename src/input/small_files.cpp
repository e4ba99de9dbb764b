#include "input/small_files.hpp"

#include <algorithm>
#include <utility>

#include "input/formats/detection.hpp"
#include "input/input_list.hpp"

namespace tokenmill {
namespace {

// Beyond this, reading a file takes far longer than opening it.
constexpr uint64_t kSmallFile = 64 * kKiB;

}  // namespace

uint64_t SmallFiles::memory_for(const InputList& inputs, uint64_t spare, uint64_t ranks) {
  constexpr uint64_t kManyFiles = 256;
  if (inputs.size() < kManyFiles) return 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    const uint64_t size = inputs.stamp(input).size;
    const FileHead file(inputs.path(input), "");
    const bool is_binary = file.named != nullptr && file.named->has_signature != nullptr;
    if (size > spare / 64 || file.is_named_packed || is_binary) return 0;
    if (size > kSmallFile || inputs.is_remote(input)) continue;
    ++count;
    bytes += size;
  }
  const uint64_t table = inputs.size() * sizeof(uint32_t);
  const uint64_t wanted = table + std::min(bytes, 2 * bytes / ranks) + 2 * Pages::kHugePage;
  const uint64_t memory = std::min({wanted, spare / 3, 2 * kGiB});
  return count >= kManyFiles && memory >= table + Pages::kHugePage ? memory : 0;
}

SmallFiles::SmallFiles(uint64_t inputs, uint64_t memory)
    : starts_(inputs, kNotKept),
      pages_((memory - inputs * sizeof(uint32_t)) / Pages::kHugePage * Pages::kHugePage,
             Pages::Size::huge) {}

void SmallFiles::try_to_keep(const InputList& inputs, uint64_t input) {
  const uint64_t size = inputs.stamp(input).size;
  if (size > kSmallFile || used_ + size >= pages_.size() || inputs.is_remote(input)) return;
  if (visitor_.try_read_whole(inputs.path(input), {pages_.data() + used_, size + 1}))
    starts_[input] = std::exchange(used_, narrow<uint32_t>(used_ + size));
}

void SmallFiles::let_go(uint64_t input) {
  if (starts_[input] != kNotKept) used_ = std::exchange(starts_[input], kNotKept);
}

}  // namespace tokenmill
