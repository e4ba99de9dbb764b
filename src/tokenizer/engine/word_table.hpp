#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

namespace tokenmill {

/// A cache from words of fewer than `KeyBytes` bytes to their ids, in memory that it is given.
/// Each word has one bucket of two entries; the one used last is in front and a new word pushes
/// the other out. So the table never fills, and follows a corpus whose language changes.
template <size_t KeyBytes, class Id>
class WordTable {
 public:
  static constexpr size_t kLongestWord = KeyBytes - 1;
  static constexpr size_t kMostIds = KeyBytes / sizeof(Id) - 1;

  /// The word's bytes, zeros, and its length in the last byte.
  struct Key {
    std::array<uint64_t, KeyBytes / 8> words;

    bool operator==(const Key& other) const {
      uint64_t difference = 0;
      for (size_t i = 0; i < words.size(); ++i) difference |= words[i] ^ other.words[i];
      return difference == 0;
    }

    /// A second key for the same word. In a table of up to 128 bytes no word has its length.
    [[nodiscard]] Key as_pointer() const {
      Key other = *this;
      other.words.back() ^= uint64_t{0x80} << 56U;
      return other;
    }
  };

  struct Entry {
    Key key;
    std::array<Id, kMostIds + 1> ids;  // The last is their number.

    /// Copies the whole array, which needs no branch, and returns the end of the real ids.
    Id* write_to(Id* out) const {
      const size_t count = ids.back();
      std::memcpy(out, ids.data(), sizeof ids);
      return out + count;
    }
  };

  struct Bucket {
    Entry front;
    Entry back;

    const Entry* find(const Key& key) {
      if (front.key == key) return &front;
      if (!(back.key == key)) return nullptr;
      std::swap(front, back);
      return &front;
    }

    /// `ids` must be readable for a whole entry's length.
    Entry& insert(const Key& key, const Id* ids, size_t count) {
      back = front;
      front.key = key;
      std::memcpy(front.ids.data(), ids, sizeof front.ids);
      front.ids.back() = static_cast<Id>(count);
      return front;
    }
  };

  /// `memory` must be zeroed and aligned to a bucket.
  explicit WordTable(std::span<char> memory)
      : buckets_(reinterpret_cast<Bucket*>(memory.data())),
        bucket_count_(memory.size() / sizeof(Bucket)) {}

  /// Reads KeyBytes bytes at `word`. A word that is too long gets a key that no entry has.
  static Key key_of(const char* word, size_t length) {
    length = std::min(length, KeyBytes);
    Key key{};
    Key mask{};
    std::memcpy(&key, word, KeyBytes);
    std::memcpy(&mask, kOnesThenZeros.data() + KeyBytes - length, KeyBytes);
    for (size_t i = 0; i < key.words.size(); ++i) key.words[i] &= mask.words[i];
    key.words.back() |= uint64_t{length} << 56U;
    return key;
  }

  /// Each 16 bytes are mixed by one wide multiplication, whose halves are then folded together.
  [[nodiscard]] Bucket* bucket_of(const Key& key) const {
    uint64_t hash = 0;
    for (size_t i = 0; i < key.words.size(); i += 2) {
      const Wide product = Wide{key.words[i] ^ hash ^ 0x9E3779B97F4A7C15U} *
                           (key.words[i + 1] ^ 0xD6E8FEB86659FD93U);
      hash = static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64U);
    }
    return buckets_ + static_cast<size_t>((Wide{hash} * bucket_count_) >> 64U);
  }

 private:
  __extension__ using Wide = unsigned __int128;

  static constexpr std::array<uint8_t, 2 * KeyBytes> kOnesThenZeros = [] {
    std::array<uint8_t, 2 * KeyBytes> bytes{};
    std::fill_n(bytes.begin(), KeyBytes, 0xFF);
    return bytes;
  }();

  Bucket* buckets_;
  size_t bucket_count_;
};

}  // namespace tokenmill
