#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tokenmill {

/// Where `first` is followed by `second`, or is the last byte; or npos. memchr alone would stop at
/// each '<' of a C++ file, and glibc's memmem has no vector code.
inline size_t find_byte_pair(std::string_view text, char first, char second, size_t from = 0) {
  constexpr size_t kBlock = 64;
  const auto has_pair = [&](const char* block) {
    using Bytes [[gnu::vector_size(16)]] = char;
    decltype(Bytes() == Bytes()) found{};
    for (size_t i = 0; i < kBlock; i += sizeof(Bytes)) {
      std::array<Bytes, 2> loaded{};
      std::memcpy(loaded.data(), block + i, sizeof(Bytes));
      std::memcpy(&loaded[1], block + i + 1, sizeof(Bytes));
      found |= (loaded[0] == first) & (loaded[1] == second);
    }
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(found);
    return (halves[0] | halves[1]) != 0;
  };
  for (size_t at = from; (at = text.find(first, at)) != text.npos;) {
    if (++at == text.size() || text[at] == second) return at - 1;
    while (at + kBlock < text.size() && !has_pair(&text[at])) at += kBlock;
  }
  return text.npos;
}

}  // namespace tokenmill
