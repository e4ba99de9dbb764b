#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "tokenmill/core/numbers.hpp"
#include "tokenmill/core/pages.hpp"
#include "word_table.hpp"

namespace tokenmill {

/// Turns words into ids through a cache. Nearly every word was seen before, so the cost of
/// encoding is the cost of this look-up, and that is made of cache misses and mispredicted
/// branches. Words therefore go in batches, through loops that have neither.
template <class Id>
class WordCache {
 public:
  /// How far the cache reads past the last word, and how many ids it writes past the last.
  static constexpr size_t kPadding = 256;

  /// Takes at most `bytes`, of which half go to words of up to 15 bytes. The rest are for longer
  /// ones: in Russian a sixth of all, in source code the indented ones and the rules of dashes.
  explicit WordCache(size_t bytes)
      : pages_(bytes / Pages::kHugePage * Pages::kHugePage, Pages::Size::huge),
        short_(sixteenths(0, 8)),
        medium_(sixteenths(8, 14)),
        long_(sixteenths(14, 15)),
        longest_(sixteenths(15, 16)) {}

  /// Writes the ids of each word from `bounds[i]` to `bounds[i + 1]` and returns their end.
  /// `miss(word, out)` does the same for one word that the cache lacks.
  template <class Miss>
  Id* encode(const char* text, std::span<const uint16_t> bounds, Id* out, Miss&& miss) {
    for (size_t first = 0; first + 1 < bounds.size(); first += kBatch) {
      const auto batch = bounds.subspan(first, std::min(kBatch + 1, bounds.size() - first));
      prefetch(text, batch);
      out = look_up(text, batch, out, miss);
    }
    return out;
  }

 private:
  using Short = WordTable<16, Id>;
  using Medium = WordTable<32, Id>;
  using Long = WordTable<64, Id>;
  using Longest = WordTable<kPadding, Id>;

  static constexpr size_t kBatch = 64;

  [[nodiscard]] std::span<char> sixteenths(size_t from, size_t to) const {
    return {pages_.data() + pages_.size() / 16 * from, pages_.size() / 16 * (to - from)};
  }

  // Makes every word's key and asks for its bucket, which has arrived by the time it is needed.
  void prefetch(const char* text, std::span<const uint16_t> bounds) {
    const Short table = short_;  // A copy, which the stores below cannot be thought to change.
    size_t longer = 0;
    for (size_t i = 0; i + 1 < bounds.size(); ++i) {
      const size_t length = bounds[i + 1] - bounds[i];
      const auto key = Short::key_of(text + bounds[i], length);
      auto* const bucket = table.bucket_of(key);
      __builtin_prefetch(bucket);
      keys_[i] = key;
      buckets_[i] = bucket;
      longer_[longer] = static_cast<uint16_t>(i);
      longer += length > Short::kLongestWord ? 1 : 0;
    }
    for (const size_t i : std::span(longer_).first(longer)) {
      const auto* bucket =
          medium_.bucket_of(Medium::key_of(text + bounds[i], bounds[i + 1] - bounds[i]));
      __builtin_prefetch(&bucket->front);
      __builtin_prefetch(&bucket->back);
    }
  }

  template <class Miss>
  Id* look_up(const char* text, std::span<const uint16_t> bounds, Id* out, Miss& miss) {
    for (size_t i = 0; i + 1 < bounds.size(); ++i) {
      const auto& entry = buckets_[i]->front;
      if (entry.key == keys_[i]) [[likely]] {
        out = entry.write_to(out);
      } else {
        out = look_further({text + bounds[i], text + bounds[i + 1]}, out, miss);
      }
    }
    return out;
  }

  template <class Miss>
  [[gnu::noinline]] Id* look_further(std::string_view word, Id* out, Miss& miss) {
    if (word.size() <= Short::kLongestWord) return look_in(short_, word, out, miss);
    if (word.size() <= Medium::kLongestWord) return look_in(medium_, word, out, miss);
    if (word.size() <= Long::kLongestWord) return look_in(long_, word, out, miss);
    if (word.size() <= Longest::kLongestWord) return look_in(longest_, word, out, miss);
    return miss(word, out);
  }

  template <class Table, class Miss>
  static Id* look_in(Table& table, std::string_view word, Id* out, Miss& miss) {
    const auto key = Table::key_of(word.data(), word.size());
    auto* const bucket = table.bucket_of(key);
    if (const auto* entry = bucket->find(key)) return entry->write_to(out);
    Id* const end = miss(word, out);
    bucket->insert(key, out, static_cast<size_t>(end - out));
    return end;
  }

  Pages pages_;
  Short short_;
  Medium medium_;
  Long long_;
  Longest longest_;
  std::array<typename Short::Key, kBatch> keys_{};
  std::array<typename Short::Bucket*, kBatch> buckets_{};
  std::array<uint16_t, kBatch> longer_{};
};

}  // namespace tokenmill
