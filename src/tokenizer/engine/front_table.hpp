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

/// The first level of the word cache: a direct-mapped table of recently used short words. It is
/// small enough to stay in the CPU cache and, more importantly, in the TLB. In a large table each
/// common word is on a different page, and under a hypervisor the page walk dominates the lookup.
template <class Id>
class FrontTable {
 public:
  static constexpr size_t kMaxWordBytes = 16;
  static constexpr size_t kMaxIds = 16 / sizeof(Id) - 1;

  using Key = std::array<uint64_t, 2>;
  struct Entry {
    Key key;
    std::array<Id, kMaxIds + 1> ids;  // The last element is the count.
  };

  static constexpr size_t kMaxBytes = size_t{1} << (64 - FrontProbe::kUnusedBits);

  /// `memory` must be zeroed, and its size a power of two. Two keys must not produce false hits:
  /// the all-zero key of an empty entry, and the key of overlong words. Their entries are therefore
  /// filled with a key that no word has.
  explicit FrontTable(std::span<char> memory)
      : entries_(memory.data()), mask_(memory.size() - sizeof(Entry)) {
    entry_for({}).key = entry_for({UINT64_MAX, UINT64_MAX}).key = {0xFF, 0};
  }

  /// The word, padded with 0xFF, which UTF-8 never uses. Always reads 16 bytes. `length` must not
  /// exceed kKernelWindow.
  static Key key_of(const char* word, size_t length) {
    const char* const fill = kFill.data() + kFillStarts[length];
    return {load_word(word) | load_word(fill), load_word(word + 8) | load_word(fill + 8)};
  }

  [[nodiscard]] Entry& entry_for(const Key& key) const {
    static_assert(FrontProbe::kFactors[1] == 9 * FrontProbe::kFactors[0]);
    const uint64_t hash = (key[0] + 9 * key[1]) * FrontProbe::kFactors[0];
    return *reinterpret_cast<Entry*>(entries_ + (hash >> FrontProbe::kUnusedBits & mask_));
  }

  [[nodiscard]] FrontProbe probe_of(const char* text, std::span<const uint16_t> bounds) const {
    return {entries_, mask_, text, bounds.data(), bounds.size() - 1};
  }

  /// Ignores a word that does not fit. `ids` must be readable for the size of a whole entry.
  void put(const char* word, size_t length, const Id* ids, size_t count) {
    const Key key = key_of(word, length);
    const bool fits = (length <= kMaxWordBytes) & (count <= kMaxIds);
    Entry& entry = *(fits ? &entry_for(key) : &spare_);
    entry.key = key;
    std::memcpy(entry.ids.data(), ids, sizeof(entry.ids));
    entry.ids.back() = static_cast<Id>(count);
  }

 private:
  // A mask of zeros followed by ones, and the offset into it for each word length. In the innermost
  // loop a table lookup is cheaper than clamping the length.
  alignas(32) static constexpr std::array<char, 2 * kMaxWordBytes> kFill = [] {
    std::array<char, 2 * kMaxWordBytes> bytes{};
    std::fill(bytes.begin() + kMaxWordBytes, bytes.end(), static_cast<char>(-1));
    return bytes;
  }();
  static constexpr std::array<uint8_t, kKernelWindow + 1> kFillStarts = [] {
    std::array<uint8_t, kKernelWindow + 1> starts{};
    for (size_t length = 0; length < starts.size(); ++length) {
      starts[length] = static_cast<uint8_t>(kMaxWordBytes - (length <= kMaxWordBytes ? length : 0));
    }
    return starts;
  }();

  char* entries_;
  size_t mask_;
  Entry spare_{};
};

}  // namespace tokenmill
