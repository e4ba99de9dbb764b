#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "engine/front_table.hpp"
#include "engine/word_store.hpp"
#include "tokenmill/core/pages.hpp"

namespace tokenmill {

/// Turns words into ids through a cache of two levels. Nearly every word was seen before, so the
/// cost of encoding is the cost of this look-up, and that is made of waits for memory and
/// mispredicted branches. Words therefore go in batches, through loops that have neither: each
/// asks for the memory that the next one needs, and lists the words that are left for it.
template <class Id>
class WordCache {
 public:
  /// How far the cache reads past the last word, and how many ids it writes past the last.
  static constexpr size_t kPadding = WordStore<Id>::kPadding;
  static constexpr size_t kBatch = 1024;

  struct Encoded {
    Id* end;
    bool may_be_cached;
  };

  /// Takes at most `bytes`, which must be a huge page or more.
  explicit WordCache(size_t bytes)
      : pages_(bytes / Pages::kHugePage * Pages::kHugePage, Pages::Size::huge),
        front_(pages_.data()),
        store_(std::span(pages_.data(), pages_.size()).subspan(FrontTable<Id>::kBytes)) {}

  /// Writes the ids of each word from `bounds[i]` to `bounds[i + 1]` and returns their end. For
  /// the words that the cache lacks it first calls `missing.announce(word)`, then
  /// `missing.settle()` once, and then in the same order `missing.write(word, out)`, which returns
  /// Encoded.
  template <class Missing>
  Id* encode(const char* text, std::span<const uint16_t> bounds, Id* out, Missing& missing) {
    for (size_t first = 0; first + 1 < bounds.size(); first += kBatch) {
      const auto batch = bounds.subspan(first, std::min(kBatch + 1, bounds.size() - first));
      const std::span<Gap> gaps = look_in_front(text, batch);
      look_in_store(text, gaps, missing);
      out = fill(text, gaps, out, missing);
    }
    return out;
  }

 private:
  /// A word that the front table lacks.
  struct Gap {
    uint16_t begin;
    uint16_t end;
    uint16_t place;  // Among the ids that were found.
    uint64_t hash;
    const typename WordStore<Id>::Entry* entry;

    std::string_view word(const char* text) const { return {text + begin, text + end}; }
  };

  // Every word writes both its entry's ids and a gap, and only one of the two is kept.
  [[gnu::noinline]] std::span<Gap> look_in_front(const char* text,
                                                 std::span<const uint16_t> bounds) {
    const FrontTable<Id> front = front_;  // A copy, which no store can be thought to change.
    Gap* gap = gaps_.data();
    size_t found = 0;
    for (const uint16_t* bound = bounds.data(); bound != &bounds.back(); ++bound) {
      const auto key = front.key_of(text + bound[0], size_t{bound[1]} - bound[0]);
      const auto& entry = front.entry_for(key);
      const size_t lacks = ((entry.key[0] ^ key[0]) | (entry.key[1] ^ key[1])) != 0 ? 1 : 0;
      std::memcpy(&found_[found], entry.ids.data(), sizeof(entry.ids));
      std::memcpy(&gap->begin, bound, 2 * sizeof(*bound));
      gap->place = static_cast<uint16_t>(found);
      found += entry.ids.back() & (lacks - 1);
      gap += lacks;
    }
    found_count_ = found;
    return {gaps_.data(), gap};
  }

  template <class Missing>
  [[gnu::noinline]] void look_in_store(const char* text, std::span<Gap> gaps, Missing& missing) {
    store_.make_room();
    for (Gap& gap : gaps) {
      gap.hash = store_.hash_of(gap.word(text));
      store_.prefetch(gap.hash);
    }
    for (Gap& gap : gaps) {
      gap.entry = store_.candidate(gap.hash);
      __builtin_prefetch(gap.entry);
      __builtin_prefetch(gap.entry->word() + 32);
    }
    size_t count = 0;
    for (Gap& gap : gaps) {
      new_[count] = &gap;
      count += store_.holds(*gap.entry, gap.word(text)) ? 0 : 1;
    }
    if (count == 0) return;
    for (Gap* gap : std::span(new_).first(count)) {
      gap->entry = nullptr;
      missing.announce(gap->word(text));
    }
    missing.settle();
  }

  // A word goes to the front when it is met again, so that one which is seen once pushes none out.
  template <class Missing>
  [[gnu::noinline]] Id* fill(const char* text, std::span<Gap> gaps, Id* out, Missing& missing) {
    size_t copied = 0;
    const auto copy_found = [&](size_t place) {
      copy_blocks<64>(out, &found_[copied], (place - copied) * sizeof(Id));
      out += place - copied;
      copied = place;
    };
    for (const Gap& gap : gaps) {
      copy_found(gap.place);
      const std::string_view word = gap.word(text);
      Id* const first = out;
      if (gap.entry != nullptr) {
        out = gap.entry->write_to(first);
        front_.put(word.data(), word.size(), first, gap.entry->count);
        continue;
      }
      const Encoded encoded = missing.write(word, first);
      out = encoded.end;
      if (encoded.may_be_cached)
        store_.add(gap.hash, word, first, static_cast<size_t>(out - first));
    }
    copy_found(found_count_);
    return out;
  }

  Pages pages_;
  FrontTable<Id> front_;
  WordStore<Id> store_;
  std::array<Id, kBatch * FrontTable<Id>::kMostIds + kPadding> found_{};
  size_t found_count_ = 0;
  std::array<Gap, kBatch> gaps_{};
  std::array<Gap*, kBatch> new_{};
};

}  // namespace tokenmill
