#include "curate/dedup/leader_table.hpp"

#include <algorithm>

#include "core/numbers.hpp"

namespace tokenmill {

void LeaderTable::reset(uint64_t slots) {
  std::memset(memory_.data(), 0, slots_ * words_ * sizeof(uint64_t));
  slots_ = slots;
  used_ = 0;
  has_collision_ = has_overflow_ = false;
}

// Linear probing. A large table misses the CPU's cache on every key, so slots are fetched ahead.
template <class Visit>
void LeaderTable::probe(std::span<const uint64_t> entries, Visit visit) {
  constexpr size_t kAhead = 32;
  const size_t words = words_;
  const uint64_t slots = slots_;
  auto* const table = reinterpret_cast<uint64_t*>(memory_.data());
  const auto home_of = [&](size_t i) {
    __extension__ const auto wide =
        static_cast<unsigned __int128>(mix_bits(entries[i * words])) * slots;
    return table + static_cast<uint64_t>(wide >> 64U) * words;
  };
  const size_t count = entries.size() / words;
  for (size_t i = 0; i < count; ++i) {
    if (i + kAhead < count) __builtin_prefetch(home_of(i + kAhead));
    const uint64_t* const entry = &entries[i * words];
    uint64_t* slot = home_of(i);
    while (*slot != *entry && *slot != 0) {
      slot += words;
      if (slot == table + slots * words) slot = table;
    }
    visit(i, entry, slot);
  }
}

void LeaderTable::add(std::span<const uint64_t> entries) {
  const size_t words = words_;
  const uint64_t capacity = slots_ - divide_up(slots_, 16);
  probe(entries, [&](size_t /*i*/, const uint64_t* entry, uint64_t* slot) {
    if (*slot != 0) {
      has_collision_ = true;
      if (!std::lexicographical_compare(entry, entry + words, slot, slot + words)) return;
    } else if (used_ == capacity) {
      has_overflow_ = true;
      return;
    } else {
      ++used_;
    }
    slot[0] = entry[0];
    slot[1] = entry[1];
    if (words > 2) std::copy(entry + 2, entry + words, slot + 2);
  });
}

void LeaderTable::find(std::span<const uint64_t> entries, std::span<uint64_t> leaders) {
  probe(entries, [&](size_t i, const uint64_t* /*entry*/, const uint64_t* slot) {
    leaders[i] = slot[words_ - 1];
  });
}

}  // namespace tokenmill
