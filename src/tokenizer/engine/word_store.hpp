#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "tokenizer/engine/word_bytes.hpp"

namespace tokenmill {

/// The second level of the word cache: an append-only arena of words and their ids, with a hash
/// index. Memory is touched only as it fills, and frequent words, which arrive first, stay close
/// together.
template <class Id>
class WordStore {
 public:
  /// How far the store may read past a word, and read or write past its ids.
  static constexpr size_t kPadding = 64;
  static constexpr size_t kMaxWordBytes = 1024;

  /// A header. The word's bytes follow it, and then its ids.
  struct Entry {
    uint16_t length;
    uint16_t count;

    [[nodiscard]] const char* word() const { return reinterpret_cast<const char*>(this + 1); }
    Id* write_to(Id* out) const {
      copy_blocks<32>(out, word() + length, count * sizeof(Id));
      return out + count;
    }
  };

  /// `memory` must be zeroed, and aligned to a bucket.
  explicit WordStore(std::span<char> memory)
      : buckets_(reinterpret_cast<Bucket*>(memory.data()), memory.size() / 8 / sizeof(Bucket)),
        entries_(memory.subspan(buckets_.size_bytes())) {
    entries_ = entries_.first(std::min(entries_.size(), kUnit << kPlaceBits));
  }

  static uint64_t hash_of(std::string_view word) {
    const auto head = head_of<kHead>(word.data(), word.size());
    uint64_t hash = mix(head[0], head[1]) ^ mix(head[2], ~head[3]);
    for (size_t at = kHead; at < std::min(word.size(), kMaxWordBytes); at += 16) {
      const auto more = head_of<16>(word.data() + at, word.size() - at);
      hash = mix(more[0] ^ hash, more[1]);
    }
    return hash;
  }

  void prefetch(uint64_t hash) const { __builtin_prefetch(&bucket_of(hash)); }

  /// The only entry that can hold a word with this hash. Valid until `reset_if_full`.
  [[nodiscard]] const Entry* candidate(uint64_t hash) const {
    uint32_t place = 0;  // Offset 0 holds an empty entry.
    for (const uint32_t slot : bucket_of(hash)) {
      const uint32_t untagged = slot ^ tag_of(hash);
      place = untagged >> kPlaceBits == 0 ? untagged : place;
    }
    return reinterpret_cast<const Entry*>(entries_.data() + place * kUnit);
  }

  static bool holds(const Entry& entry, std::string_view word) {
    const auto own = head_of<kHead>(entry.word(), word.size());
    const auto wanted = head_of<kHead>(word.data(), word.size());
    uint64_t difference = entry.length ^ word.size();
    for (size_t i = 0; i < own.size(); ++i) difference |= own[i] ^ wanted[i];
    if (word.size() <= kHead) return difference == 0;
    return difference == 0 && word == std::string_view(entry.word(), entry.length);
  }

  /// A full bucket evicts its oldest word.
  void add(uint64_t hash, std::string_view word, const Id* ids, size_t count) {
    if (word.size() > kMaxWordBytes) return;
    const size_t size = sizeof(Entry) + word.size() + count * sizeof(Id);
    if (used_ + size + kPadding > entries_.size()) {
      is_full_ = true;
      return;
    }
    char* const at = entries_.data() + used_;
    const Entry entry{static_cast<uint16_t>(word.size()), static_cast<uint16_t>(count)};
    std::memcpy(at, &entry, sizeof(entry));
    copy_blocks<32>(at + sizeof(entry), word.data(), word.size());
    copy_blocks<32>(at + sizeof(entry) + word.size(), ids, count * sizeof(Id));
    Bucket& bucket = bucket_of(hash);
    bucket = {bucket[1], bucket[2], bucket[3], tag_of(hash) | static_cast<uint32_t>(used_ / kUnit)};
    used_ += (size + kUnit - 1) / kUnit * kUnit;
  }

  /// Clears a full store. This also adapts the cache when the corpus changes language.
  void reset_if_full() {
    if (!is_full_) return;
    std::fill(buckets_.begin(), buckets_.end(), Bucket{});
    used_ = kUnit;
    is_full_ = false;
  }

 private:
  // Each slot holds an 8-bit hash tag and the entry's offset. The newest slot is last.
  using Bucket = std::array<uint32_t, 4>;
  __extension__ using Wide = unsigned __int128;
  static constexpr unsigned kPlaceBits = 24;
  static constexpr size_t kUnit = 8;
  static constexpr size_t kHead = 32;

  static uint64_t mix(uint64_t a, uint64_t b) {
    const Wide product = Wide{a ^ 0x9E3779B97F4A7C15U} * (b ^ 0xD6E8FEB86659FD93U);
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64U);
  }
  static uint32_t tag_of(uint64_t hash) { return static_cast<uint32_t>(hash) << kPlaceBits; }
  [[nodiscard]] Bucket& bucket_of(uint64_t hash) const {
    return buckets_[(hash >> 32U) * buckets_.size() >> 32U];
  }

  std::span<Bucket> buckets_;
  std::span<char> entries_;
  size_t used_ = kUnit;
  bool is_full_ = false;
};

}  // namespace tokenmill
