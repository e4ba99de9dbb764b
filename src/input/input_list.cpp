#include "tokenmill/input/input_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tokenmill {

InputList::InputList(std::vector<char> paths, std::vector<Entry> entries)
    : paths_(std::move(paths)), entries_(std::move(entries)) {
  starts_.reserve(entries_.size() + 1);
  for (const Entry& entry : entries_) starts_.push_back(starts_.back() + entry.stamp.size);
}

uint64_t InputList::memory_for(uint64_t files, uint64_t path_bytes) {
  return files * (sizeof(Entry) + sizeof(uint64_t)) + path_bytes;
}

std::string_view InputList::path(uint64_t input) const {
  return {paths_.data() + entries_[input].path_start, entries_[input].path_length};
}

Part InputList::part(uint64_t begin, uint64_t end) const {
  const auto input_holding = [&](uint64_t byte) {
    const auto after = std::upper_bound(starts_.begin(), starts_.end(), byte);
    return static_cast<uint64_t>(after - starts_.begin()) - 1;
  };
  const uint64_t first = input_holding(begin);
  const uint64_t last = input_holding(end - 1);
  return {{first, begin - starts_[first]}, {last, end - starts_[last]}};
}

std::string InputList::describe(Position at) const {
  return fmt::format("{}, byte {}", path(at.input), at.offset);
}

}  // namespace tokenmill
