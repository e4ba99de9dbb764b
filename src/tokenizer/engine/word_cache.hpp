#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/pages.hpp"
#include "tokenizer/engine/front_table.hpp"
#include "tokenizer/engine/word_store.hpp"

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
  static constexpr size_t kBatch = 512;

  struct Encoded {
    Id* end;
    bool may_be_cached;
  };

  /// Takes at most `bytes`, which must be a huge page or more.
  explicit WordCache(size_t bytes)
      : pages_(bytes / Pages::kHugePage * Pages::kHugePage, Pages::Size::huge),
        front_(memory().first(front_bytes())),
        store_(memory().subspan(front_bytes())) {}

  /// Writes the ids of each word from `bounds[i]` to `bounds[i + 1]` and returns their end. For
  /// the words that the cache lacks it first calls `missing.announce(word)`, then
  /// `missing.settle()` once, and then in the same order `missing.write(word, out)`, which returns
  /// Encoded.
  template <class Missing>
  Id* encode(const char* text, std::span<const uint16_t> bounds, Id* out, Missing& missing) {
    for (size_t first = 0; first + 1 < bounds.size(); first += kBatch) {
      const auto batch = bounds.subspan(first, std::min(kBatch + 1, bounds.size() - first));
      ask_front(text, batch);
      const std::span<Gap> gaps = look_in_front(batch);
      look_in_store(text, gaps, missing);
      out = fill(text, gaps, out, missing);
    }
    return out;
  }

 private:
  using Front = FrontTable<Id>;

  /// A word's key, and where the front table would have it. The halves lie apart, or compilers
  /// would spend instructions on making one vector of them.
  struct Probe {
    uint64_t first;
    const typename Front::Entry* entry;
    uint64_t second;
  };

  /// A word that the front table lacks.
  struct Gap {
    uint16_t begin;
    uint16_t end;
    uint16_t place;  // Among the ids that were found.
    uint64_t hash;
    const typename WordStore<Id>::Entry* entry;

    std::string_view word(const char* text) const { return {text + begin, text + end}; }
  };

  [[nodiscard]] std::span<char> memory() const { return {pages_.data(), pages_.size()}; }
  [[nodiscard]] size_t front_bytes() const { return std::min(Front::kMaxBytes, pages_.size() / 2); }

  [[gnu::noinline]] void ask_front(const char* text, std::span<const uint16_t> bounds) {
    const Front front = front_;  // A copy, which no store can be thought to change.
    Probe* probe = probes_.data();
    size_t begin = bounds.front();
#pragma GCC unroll 4
    for (const size_t end : bounds.subspan(1)) {
      const auto key = Front::key_of(text + begin, end - begin);
      const auto* entry = &front.entry_for(key);
      __builtin_prefetch(entry);
      probe->first = key[0];
      probe->entry = entry;
      probe->second = key[1];
      ++probe;
      begin = end;
    }
  }

  // Every word writes both its entry's ids and a gap, and only one of the two is kept.
  [[gnu::noinline]] std::span<Gap> look_in_front(std::span<const uint16_t> bounds) {
    constexpr uint32_t kNextWord = 1U << 16U;
    uint32_t* lacking = lacking_.data();
    uint32_t at = 0;  // The word's number, above the count of ids found before it.
    const Probe* const end = probes_.data() + bounds.size() - 1;
#pragma GCC unroll 4
    for (const Probe* probe = probes_.data(); probe != end; ++probe) {
      const auto& entry = *probe->entry;
      const uint64_t difference = (entry.key[0] ^ probe->first) | (entry.key[1] ^ probe->second);
      const auto has = static_cast<int64_t>(0 - uint64_t{difference < 1});
      const uint32_t count = entry.ids.back();
      std::memcpy(&found_[at % kNextWord], entry.ids.data(), sizeof(entry.ids));
      *lacking = at;
      at += (count & static_cast<uint32_t>(has)) + kNextWord;
      lacking += has + 1;
    }
    found_count_ = at % kNextWord;
    Gap* gap = gaps_.data();
    for (const uint32_t lacked : std::span(lacking_.data(), lacking)) {
      gap->begin = bounds[lacked / kNextWord];
      gap->end = bounds[lacked / kNextWord + 1];
      gap++->place = static_cast<uint16_t>(lacked);
    }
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
  Front front_;
  WordStore<Id> store_;
  std::array<Id, kBatch * FrontTable<Id>::kMaxIds + kPadding> found_{};
  size_t found_count_ = 0;
  std::array<Probe, kBatch> probes_{};
  std::array<uint32_t, kBatch> lacking_{};
  std::array<Gap, kBatch> gaps_{};
  std::array<Gap*, kBatch> new_{};
};

}  // namespace tokenmill
