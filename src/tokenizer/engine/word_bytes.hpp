#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace tokenmill {

inline uint64_t load_word(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

/// The first `Bytes` bytes of a word, inverted and padded with zeros. UTF-8 has no byte 0xFF, so
/// the result also encodes the length of a shorter word. Always reads `Bytes` bytes.
template <size_t Bytes>
std::array<uint64_t, Bytes / 8> head_of(const char* word, size_t length) {
  static constexpr std::array<char, 2 * Bytes> kOnesThenZeros = [] {
    std::array<char, 2 * Bytes> bytes{};
    std::fill_n(bytes.begin(), Bytes, static_cast<char>(-1));
    return bytes;
  }();
  const char* const mask = kOnesThenZeros.data() + Bytes - std::min(length, Bytes);
  std::array<uint64_t, Bytes / 8> head{};
  for (size_t i = 0; i < head.size(); ++i) {
    head[i] = ~load_word(word + 8 * i) & load_word(mask + 8 * i);
  }
  return head;
}

/// Copies whole blocks, so it may read and write up to one block too much. The first block needs no
/// branch and covers most words.
template <size_t Block>
void copy_blocks(void* to, const void* from, size_t bytes) {
  size_t at = 0;
  do {
    std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, Block);
    at += Block;
  } while (at < bytes);
}

}  // namespace tokenmill
