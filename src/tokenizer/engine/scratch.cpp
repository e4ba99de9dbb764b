#include "tokenizer/engine/scratch.hpp"

#include <functional>

#include "core/numbers.hpp"

namespace tokenmill {

bool Scratch::holds(std::string_view part) const {
  return std::less_equal<>()(pages_.data(), part.data()) &&
         std::less<>()(part.data(), pages_.data() + pages_.size());
}

void Scratch::grow(size_t bytes) {
  const size_t size = round_up(bytes + bytes / 16, kFree);
  const uint64_t used = budget_.used + size - pages_.size();
  if (used > budget_.limit) throw MemoryShortage("", used);
  pages_.resize(size);
  budget_.used = used;
}

void Scratch::release() {
  clear();
  if (pages_.size() == kFree) return;
  budget_.used -= pages_.size() - kFree;
  pages_.resize(kFree);
}

}  // namespace tokenmill
