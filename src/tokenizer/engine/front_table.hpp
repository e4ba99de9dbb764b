#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "tokenizer/engine/word_bytes.hpp"
#include "tokenizer/simd/kernels.hpp"

namespace tokenmill {

/// The short words that were used last, each in the one place that its hash gives. It is small
/// enough to stay in the processor's cache, and above all in its TLB: in a large table each common
/// word lies on a page of its own, and under a hypervisor finding the page costs more than the
/// rest.
template <class Id>
class FrontTable {
 public:
  static constexpr size_t kLongestWord = 16;
  static constexpr size_t kMaxIds = 16 / sizeof(Id) - 1;

  using Key = std::array<uint64_t, 2>;
  struct Entry {
    Key key;
    std::array<Id, kMaxIds + 1> ids;  // The last is their number.
  };

  static constexpr size_t kMaxBytes = size_t{2} << 20U;

  /// `memory` must be zeroed, and a power of two in size. Two keys must match nothing: zeros, until
  /// that word is put, and that of words that are too long. So their places are given a key that no
  /// word has.
  explicit FrontTable(std::span<char> memory)
      : entries_(memory.data()), mask_(memory.size() - sizeof(Entry)) {
    entry_for({}).key = entry_for({UINT64_MAX, UINT64_MAX}).key = {0xFF, 0};
  }

  /// The word, filled up with a byte that UTF-8 never has. Reads 16 bytes whatever the length,
  /// which is at most a kernel's window.
  static Key key_of(const char* word, size_t length) {
    const char* const fill = kFill.data() + kFillStarts[length];
    return {load_word(word) | load_word(fill), load_word(word + 8) | load_word(fill + 8)};
  }

  [[nodiscard]] Entry& entry_for(const Key& key) const {
    constexpr unsigned kUnusedBits = 64 - std::countr_zero(kMaxBytes);
    const uint64_t hash = (key[0] + 9 * key[1]) * 0x9E3779B97F4A7C15U;
    return *reinterpret_cast<Entry*>(entries_ + (hash >> kUnusedBits & mask_));
  }

  /// Passes over a word that does not fit. `ids` must be readable for a whole entry.
  void put(const char* word, size_t length, const Id* ids, size_t count) {
    const Key key = key_of(word, length);
    const bool fits = (length <= kLongestWord) & (count <= kMaxIds);
    Entry& entry = *(fits ? &entry_for(key) : &spare_);
    entry.key = key;
    std::memcpy(entry.ids.data(), ids, sizeof(entry.ids));
    entry.ids.back() = static_cast<Id>(count);
  }

 private:
  // Zeros and then ones, and for each length where its fill starts. In the innermost loop of all,
  // one load is cheaper than clamping.
  alignas(32) static constexpr std::array<char, 2 * kLongestWord> kFill = [] {
    std::array<char, 2 * kLongestWord> bytes{};
    std::fill(bytes.begin() + kLongestWord, bytes.end(), static_cast<char>(-1));
    return bytes;
  }();
  static constexpr std::array<uint8_t, kKernelWindow + 1> kFillStarts = [] {
    std::array<uint8_t, kKernelWindow + 1> starts{};
    for (size_t length = 0; length < starts.size(); ++length) {
      starts[length] = static_cast<uint8_t>(kLongestWord - (length <= kLongestWord ? length : 0));
    }
    return starts;
  }();

  char* entries_;
  size_t mask_;
  Entry spare_{};
};

}  // namespace tokenmill
