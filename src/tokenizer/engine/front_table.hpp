#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "engine/word_bytes.hpp"

namespace tokenmill {

/// The short words that were used last, each in the one place that its hash gives. It is small
/// enough to stay in the processor's cache, and above all in its TLB: in a large table each common
/// word lies on a page of its own, and under a hypervisor finding the page costs more than the
/// rest.
template <class Id>
class FrontTable {
 public:
  static constexpr size_t kLongestWord = 16;
  static constexpr size_t kMostIds = 16 / sizeof(Id) - 1;

  using Key = std::array<uint64_t, 2>;
  struct Entry {
    Key key;
    std::array<Id, kMostIds + 1> ids;  // The last is their number.
  };

  static constexpr unsigned kPlaceBits = 15;
  static constexpr size_t kBytes = sizeof(Entry) << kPlaceBits;

  /// `memory` must be zeroed. Words that are too long all have the key of zeros, so the place of
  /// that key is given one that no word has.
  explicit FrontTable(char* memory) : entries_(reinterpret_cast<Entry*>(memory)) {
    entry_for({}).key = {0, 1};
  }

  /// As `head_of`. The masks are a table, since this is the innermost loop of all.
  static Key key_of(const char* word, size_t length) {
    const Key& mask = kMasks[std::min(length, kLongestWord + 1)];
    return {~load_word(word) & mask[0], ~load_word(word + 8) & mask[1]};
  }

  [[nodiscard]] Entry& entry_for(const Key& key) const {
    const uint64_t hash = key[0] * 0x9E3779B97F4A7C15U + key[1] * 0xD6E8FEB86659FD93U;
    return entries_[hash >> (64 - kPlaceBits)];
  }

  /// Passes over a word that does not fit. `ids` must be readable for a whole entry.
  void put(const char* word, size_t length, const Id* ids, size_t count) {
    const Key key = key_of(word, length);
    Entry& entry = *((length <= kLongestWord) & (count <= kMostIds) ? &entry_for(key) : &spare_);
    entry.key = key;
    std::memcpy(entry.ids.data(), ids, sizeof(entry.ids));
    entry.ids.back() = static_cast<Id>(count);
  }

 private:
  static constexpr std::array<Key, kLongestWord + 2> kMasks = [] {
    std::array<Key, kLongestWord + 2> masks{};
    for (size_t length = 1; length <= kLongestWord; ++length) {
      masks[length] = masks[length - 1];
      masks[length][(length - 1) / 8] |= uint64_t{0xFF} << ((length - 1) % 8 * 8);
    }
    return masks;
  }();

  Entry* entries_;
  Entry spare_{};
};

}  // namespace tokenmill
