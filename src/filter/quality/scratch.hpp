#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "core/pages.hpp"
#include "filter/quality/words.hpp"

namespace tokenmill {

/// One text, and the memory in which the filters work on it.
class FilterScratch {
 public:
  /// What any text of up to 128 KiB takes, with the table of characters.
  static constexpr uint64_t kOrdinaryMemory = 4 * kMiB;

  /// `memory` is what it may take beyond kOrdinaryMemory. The methods throw MemoryShortage.
  void start(std::string_view text, uint64_t memory) {
    text_ = text;
    length_ = count_code_points(text);
    memory_ = memory;
    has_words_ = false;
    claim(0);
  }

  [[nodiscard]] std::string_view text() const { return text_; }
  /// In code points.
  [[nodiscard]] size_t length() const { return length_; }
  /// Whether it may hold more than kOrdinaryMemory.
  [[nodiscard]] bool is_swollen() const { return text_.size() > kOrdinaryText; }

  /// Scanned at the first call, since the rules on lines drop many texts without them.
  const Words& words() {
    if (!has_words_) scan_words(text_, own_words());
    return words_;
  }
  /// For a caller that adds the tokens itself.
  Words& own_words() {
    has_words_ = true;
    words_.reset(text_.size());
    return words_;
  }

  /// A zeroed hash table with room for `items`. Its size is a power of two. It replaces the last.
  std::span<uint64_t> table_for(size_t items) {
    const size_t bytes = std::bit_ceil(items + items / 2 + 1) * sizeof(uint64_t);
    claim(bytes);
    if (bytes > table_.size()) table_.resize(bytes);
    std::memset(table_.data(), 0, bytes);
    return {reinterpret_cast<uint64_t*>(table_.data()), bytes / sizeof(uint64_t)};
  }

 private:
  static constexpr uint64_t kOrdinaryText = 128 * kKiB;
  static constexpr uint64_t kMaxTablePerByte = 3 * sizeof(uint64_t);

  // The limit that is named does for any text of this size.
  void claim(uint64_t table_bytes) const {
    if (!is_swollen() || Words::kMemoryPerByte * text_.size() + table_bytes <= memory_) return;
    throw MemoryShortage("filtering a record of " + format_size(text_.size()),
                         (Words::kMemoryPerByte + kMaxTablePerByte) * (text_.size() + 1));
  }

  std::string_view text_;
  size_t length_ = 0;
  uint64_t memory_ = 0;
  Words words_;
  bool has_words_ = false;
  Pages table_{4 * kKiB};
};

/// An exact set of runs of bytes that all lie in one buffer of under 4 GiB.
class SpanSet {
 public:
  SpanSet(const char* buffer, std::span<uint64_t> table) : buffer_(buffer), table_(table) {}

  /// False if an equal run is in the set already.
  bool insert(std::string_view run) {
    for (size_t slot = hash_bytes(run);; ++slot) {
      uint64_t& entry = table_[slot & (table_.size() - 1)];
      if (entry == 0) {
        entry = static_cast<uint64_t>(run.data() - buffer_ + 1) << 32U | run.size();
        return true;
      }
      if (run == std::string_view(buffer_ + (entry >> 32U) - 1, entry & UINT32_MAX)) return false;
    }
  }

 private:
  const char* buffer_;
  std::span<uint64_t> table_;
};

}  // namespace tokenmill
