#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "engine/word_table.hpp"
#include "tokenmill/core/numbers.hpp"
#include "tokenmill/core/pages.hpp"

namespace tokenmill {

/// Turns words into ids through a cache. Nearly every word was seen before, so the cost of
/// encoding is the cost of this look-up, and that is made of cache misses and mispredicted
/// branches. Words therefore go in batches, through loops that have neither.
template <class Id>
class WordCache {
 public:
  /// How far the cache reads past the last word, and how many ids it writes past the last.
  static constexpr size_t kPadding = 256;

  struct Encoded {
    Id* end;
    bool may_be_cached;
  };

  /// Takes at most `bytes`, of which half go to words of up to 15 bytes. The rest are for longer
  /// ones: in Russian a sixth of all, in source code the indented ones and the rules of dashes.
  explicit WordCache(size_t bytes)
      : pages_(bytes / Pages::kHugePage * Pages::kHugePage, Pages::Size::huge),
        short_(sixteenths(0, 8)),
        medium_(sixteenths(8, 14)),
        long_(sixteenths(14, 15)),
        longest_(sixteenths(15, 16)) {}

  /// Writes the ids of each word from `bounds[i]` to `bounds[i + 1]` and returns their end.
  /// `miss(word, out)` does the same for one word that the cache lacks, and returns Encoded.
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

  // A word's home is the first table that takes its length. If its ids are too many for that, they
  // are in the first that takes them, and its home holds a pointer to there.
  template <class Miss>
  [[gnu::noinline]] Id* look_further(std::string_view word, Id* out, Miss& miss) {
    if (word.size() > Longest::kLongestWord) return miss(word, out).end;
    return in_table(word.size(), 0, [&](auto& home) {
      const bool may_point = home.kMostIds < Longest::kMostIds;
      const auto key = home.key_of(word.data(), word.size());
      auto* const bucket = home.bucket_of(key);
      if (const auto* entry = bucket->find(key)) return entry->write_to(out);
      if (const auto* pointer = may_point ? bucket->find(key.as_pointer()) : nullptr) {
        Id* const end = in_table(word.size(), pointer->ids[0], [&](auto& table) -> Id* {
          const auto wide_key = table.key_of(word.data(), word.size());
          const auto* entry = table.bucket_of(wide_key)->find(wide_key);
          return entry == nullptr ? nullptr : entry->write_to(out);
        });
        if (end != nullptr) return end;
      }

      const Encoded encoded = miss(word, out);
      const auto count = static_cast<size_t>(encoded.end - out);
      if (!encoded.may_be_cached || count > Longest::kMostIds) return encoded.end;
      if (count > home.kMostIds && bucket->find(key.as_pointer()) == nullptr) {
        bucket->insert(key.as_pointer(), out, 0).ids[0] = static_cast<Id>(count);
      }
      return in_table(word.size(), count, [&](auto& table) {
        const auto own_key = table.key_of(word.data(), word.size());
        table.bucket_of(own_key)->insert(own_key, out, count);
        return encoded.end;
      });
    });
  }

  template <class Use>
  Id* in_table(size_t length, size_t ids, Use use) {
    if (length <= Short::kLongestWord && ids <= Short::kMostIds) return use(short_);
    if (length <= Medium::kLongestWord && ids <= Medium::kMostIds) return use(medium_);
    if (length <= Long::kLongestWord && ids <= Long::kMostIds) return use(long_);
    return use(longest_);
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
