#include "export/sort/fragment_sorter.hpp"

#include <algorithm>
#include <utility>

namespace tokenmill {

// While one level of merging writes its file, the file of the level before still exists.
uint64_t FragmentSorter::space_for(uint64_t fragments, uint64_t bytes, uint64_t memory) {
  const uint64_t per_run = memory - Fragment::kMaxWords * sizeof(uint64_t) - kKiB;
  const uint64_t runs = divide_up(bytes + fragments * sizeof(Entry), per_run);
  if (runs <= 1) return 0;
  return runs <= memory / RunMerger::kMinBlock ? bytes : 2 * bytes;
}

FragmentSorter::FragmentSorter(uint64_t memory, fs::path folder)
    : memory_(memory / kKiB * kKiB), folder_(std::move(folder)) {}

void FragmentSorter::Runs::add(const Fragment& fragment) {
  held += fragment.whole();
  if (held.size() >= 256 * kKiB) write_held();
}

void FragmentSorter::Runs::write_held() {
  file.write_at(size, held);
  size += held.size();
  held.clear();
}

void FragmentSorter::Runs::end_run() {
  write_held();
  ranges.push_back({ranges.empty() ? 0 : ranges.back().end, size});
}

std::span<FragmentSorter::Entry> FragmentSorter::entries() const {
  return {reinterpret_cast<Entry*>(memory_.data() + memory_.size()) - count_, count_};
}

void FragmentSorter::add(std::span<const uint64_t> words) {
  while (!words.empty()) {
    const Fragment& fragment = Fragment::at(words.data());
    const std::string_view whole = fragment.whole();
    if (used_ + whole.size() + (count_ + 1) * sizeof(Entry) > memory_.size()) spill();
    ++count_;
    entries().front() = {fragment.slot, used_};
    used_ += whole.copy(memory_.data() + used_, whole.size());
    words = words.subspan(fragment.words());
  }
}

void FragmentSorter::sort_held() {
  std::ranges::sort(entries(), [&](const Entry& a, const Entry& b) {
    return a.slot != b.slot ? a.slot < b.slot : fragment_of(a).precedes(fragment_of(b));
  });
}

void FragmentSorter::spill() {
  if (!runs_) runs_.emplace(folder_);
  sort_held();
  for (const Entry& entry : entries()) runs_->add(fragment_of(entry));
  runs_->end_run();
  used_ = count_ = 0;
}

void FragmentSorter::finish() {
  if (!runs_) return sort_held();
  spill();
  const std::span memory(memory_.data(), memory_.size());
  const size_t fan_in = memory.size() / RunMerger::kMinBlock;
  while (runs_->ranges.size() > fan_in) {
    Runs longer(folder_);
    for (std::span left(runs_->ranges); !left.empty();) {
      const std::span some = left.first(std::min(fan_in, left.size()));
      for (RunMerger merger(runs_->file, some, memory); merger.front() != nullptr; merger.pop())
        longer.add(*merger.front());
      longer.end_run();
      left = left.subspan(some.size());
    }
    runs_ = std::move(longer);
  }
  merger_.emplace(runs_->file, runs_->ranges, memory);
}

const Fragment* FragmentSorter::front() const {
  if (merger_) return merger_->front();
  return count_ > 0 ? &fragment_of(entries().front()) : nullptr;
}

void FragmentSorter::pop() {
  if (merger_) return merger_->pop();
  --count_;
}

}  // namespace tokenmill
