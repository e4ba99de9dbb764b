#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/pages.hpp"
#include "tokenizer/engine/front_table.hpp"
#include "tokenizer/engine/word_store.hpp"

namespace tokenmill {

/// A two-level cache from words to ids. Nearly every word is a hit, so the lookup dominates
/// encoding time, and its cost is memory latency and branch mispredictions. To avoid both, words go
/// in batches through a series of branch-free loops. Each loop prefetches the memory for the next
/// and lists the words that remain.
template <class Id>
class WordCache {
 public:
  /// How far the cache reads past the last word, and how many ids it writes past the last.
  static constexpr size_t kPadding = WordStore<Id>::kPadding;
  static constexpr size_t kMaxWords = kKernelWindow;

  struct Encoded {
    Id* end;
    bool may_be_cached;
  };

  /// Uses at most `bytes` of memory, which must be at least one huge page.
  WordCache(size_t bytes, const Kernels& kernels)
      : pages_(bytes / Pages::kHugePage * Pages::kHugePage, Pages::Size::huge),
        front_(memory().first(front_bytes())),
        store_(memory().subspan(front_bytes())) {
    if constexpr (sizeof(Id) == sizeof(uint16_t)) {
      vector_probe_ = kernels.probe_front.narrow;
    } else {
      vector_probe_ = kernels.probe_front.wide;
    }
  }

  /// Writes the ids of each word [bounds[i], bounds[i + 1]) and returns their end. For the misses
  /// it calls `missing.enqueue(word)` for each, then `missing.finish_batch()` once, then
  /// `missing.write(word, out)` for each in the same order. `write` returns an Encoded. If
  /// `missing.ignores_context()`, it is asked only once for a word that comes several times.
  template <class Missing>
  Id* encode(const char* text, std::span<const uint16_t> bounds, Id* out, Missing& missing) {
    found_count_ = 0;
    Miss* end = misses_.data();
    while (bounds.size() > 1) {
      size_t words =
          std::min(vector_probe_ != nullptr ? FrontProbe::kMaxWords : kBatch, bounds.size() - 1);
      if (words > FrontProbe::kWordsAtOnce) words -= words % FrontProbe::kWordsAtOnce;
      end = probe_batch(text, bounds.first(words + 1), end);
      bounds = bounds.subspan(words);
    }
    probe_store(text, {misses_.data(), end}, missing);
    return fill(text, {misses_.data(), end}, out, missing);
  }

 private:
  using Front = FrontTable<Id>;

  // The front table is probed in batches that fit in the first-level cache. The later steps take
  // the misses of all batches at once, since each waits for memory once, however few it has.
  static constexpr size_t kBatch = 128;
  static constexpr uint32_t kNextWord = 1U << 16U;
  static_assert(kMaxWords * Front::kMaxIds <= UINT16_MAX);

  /// A word's key and its entry in the front table. The two halves of the key are not adjacent,
  /// because compilers would otherwise waste instructions packing them into a vector.
  struct Probe {
    uint64_t first;
    const typename Front::Entry* entry;
    uint64_t second;
  };

  /// A word that missed the front table.
  struct Miss {
    uint16_t begin;
    uint16_t end;
    uint16_t place;  // Its position among the ids of the hits.
    uint16_t first;  // For a new word: the miss that has it first.
    uint64_t hash;
    const typename WordStore<Id>::Entry* entry;  // Null for a new word.
    std::span<const Id> ids;                     // Of a new word, once they are written.

    std::string_view word(const char* text) const { return {text + begin, text + end}; }
  };

  [[nodiscard]] std::span<char> memory() const { return {pages_.data(), pages_.size()}; }
  [[nodiscard]] size_t front_bytes() const {
    const size_t least = std::min(Pages::kHugePage, pages_.size() / 2);
    return std::clamp(std::bit_floor(pages_.size() / 8), least, Front::kMaxBytes);
  }

  [[gnu::noinline]] void prefetch_front(const char* text, std::span<const uint16_t> bounds) {
    const Front front = front_;  // A local copy rules out aliasing with stores.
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

  // Branch-free: each word writes both its entry's ids and a miss, and only one of the two is kept.
  [[gnu::noinline]] size_t probe_front(size_t words) {
    uint32_t* missed = missed_.data();
    uint32_t at = found_count_;  // High half: word index. Low half: ids found so far.
    const Probe* const end = probes_.data() + words;
#pragma GCC unroll 4
    for (const Probe* probe = probes_.data(); probe != end; ++probe) {
      const auto& entry = *probe->entry;
      const uint64_t difference = (entry.key[0] ^ probe->first) | (entry.key[1] ^ probe->second);
      const auto has = static_cast<int64_t>(0 - uint64_t{difference < 1});
      const uint32_t count = entry.ids.back();
      std::memcpy(&found_[at % kNextWord], entry.ids.data(), sizeof(entry.ids));
      *missed = at;
      at += (count & static_cast<uint32_t>(has)) + kNextWord;
      missed += has + 1;
    }
    found_count_ = at % kNextWord;
    return static_cast<size_t>(missed - missed_.data());
  }

  Miss* probe_batch(const char* text, std::span<const uint16_t> bounds, Miss* miss) {
    const size_t words = bounds.size() - 1;
    size_t misses = 0;
    if (vector_probe_ != nullptr && words % FrontProbe::kWordsAtOnce == 0) {
      misses =
          vector_probe_(front_.probe_of(text, bounds), found_.data(), found_count_, missed_.data());
    } else {
      prefetch_front(text, bounds);
      misses = probe_front(words);
    }
    for (const uint32_t packed : std::span(missed_).first(misses)) {
      miss->begin = bounds[packed / kNextWord];
      miss->end = bounds[packed / kNextWord + 1];
      miss++->place = static_cast<uint16_t>(packed);
    }
    return miss;
  }

  template <class Missing>
  [[gnu::noinline]] void probe_store(const char* text, std::span<Miss> misses, Missing& missing) {
    store_.reset_if_full();
    for (Miss& miss : misses) {
      miss.hash = store_.hash_of(miss.word(text));
      store_.prefetch(miss.hash);
    }
    for (Miss& miss : misses) {
      miss.entry = store_.candidate(miss.hash);
      __builtin_prefetch(miss.entry);
      __builtin_prefetch(miss.entry->word() + 32);
    }
    size_t count = 0;
    for (Miss& miss : misses) {
      new_[count] = &miss;
      count += store_.holds(*miss.entry, miss.word(text)) ? 0 : 1;
    }
    if (count == 0) return;
    for (Miss* miss : std::span(new_).first(count)) {
      miss->entry = nullptr;
      miss->first = static_cast<uint16_t>(miss - misses.data());
      uint16_t& last = last_new_[miss->hash % last_new_.size()];
      if (last < miss->first && misses[last].hash == miss->hash && misses[last].first == last &&
          misses[last].word(text) == miss->word(text) && missing.ignores_context()) {
        miss->first = last;
      } else {
        last = miss->first;
        missing.enqueue(miss->word(text));
      }
    }
    missing.finish_batch();
  }

  // A word is promoted to the front table on its second use, so one-off words evict nothing.
  template <class Missing>
  [[gnu::noinline]] Id* fill(const char* text, std::span<Miss> misses, Id* out, Missing& missing) {
    size_t copied = 0;
    const auto copy_found = [&](size_t place) {
      copy_blocks<64>(out, &found_[copied], (place - copied) * sizeof(Id));
      out += place - copied;
      copied = place;
    };
    for (Miss& miss : misses) {
      copy_found(miss.place);
      const std::string_view word = miss.word(text);
      Id* const first = out;
      if (miss.entry != nullptr) {
        out = miss.entry->write_to(first);
        front_.put(word.data(), word.size(), first, miss.entry->count);
        continue;
      }
      if (const Miss& earlier = misses[miss.first]; &earlier != &miss) {
        for (const Id id : earlier.ids) *out++ = id;
        continue;
      }
      const Encoded encoded = missing.write(word, first);
      out = encoded.end;
      miss.ids = {first, out};
      if (encoded.may_be_cached)
        store_.add(miss.hash, word, first, static_cast<size_t>(out - first));
    }
    copy_found(found_count_);
    return out;
  }

  Pages pages_;
  Front front_;
  WordStore<Id> store_;
  ProbeFront<Id> vector_probe_ = nullptr;
  std::array<Id, kMaxWords * Front::kMaxIds + kPadding> found_{};
  uint32_t found_count_ = 0;
  std::array<Probe, kBatch> probes_{};
  std::array<uint32_t, FrontProbe::kMaxWords> missed_{};
  std::array<Miss, kMaxWords> misses_{};
  std::array<Miss*, kMaxWords> new_{};
  std::array<uint16_t, 1024> last_new_{};  // By hash. It may be left from an earlier call.
};

}  // namespace tokenmill
