#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tokenmill {

/// Where `first` is followed by `second`, or is the last byte; or npos. memchr alone would stop at
/// each '<' of a C++ file, and glibc's memmem has no vector code.
inline size_t find_byte_pair(std::string_view text, char first, char second, size_t from = 0) {
  constexpr size_t kBlock = 64;
  const auto has_pair = [&](const char* block) {
    uint8_t found = 0;
    for (size_t i = 0; i < kBlock; ++i)
      found |= static_cast<uint8_t>(-(block[i] == first) & -(block[i + 1] == second));
    return found != 0;
  };
  for (size_t at = from; (at = text.find(first, at)) != text.npos;) {
    if (++at == text.size() || text[at] == second) return at - 1;
    while (at + kBlock < text.size() && !has_pair(&text[at])) at += kBlock;
  }
  return text.npos;
}

}  // namespace tokenmill
