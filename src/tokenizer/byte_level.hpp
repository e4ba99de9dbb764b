#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "core/utf8.hpp"

namespace tokenmill {

/// How byte-level vocabularies spell bytes: those that print in Latin-1 as themselves, and the
/// others in order from U+0100, so that a space is U+0120.
inline constexpr std::array<char32_t, 256> kByteLetters = [] {
  std::array<char32_t, 256> letters{};
  char32_t spare = 256;
  for (char32_t byte = 0; byte < 256; ++byte) {
    const bool prints = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    letters[byte] = prints ? byte : spare++;
  }
  return letters;
}();

/// Writes at most two bytes for each, and returns their end.
inline char* spell_bytes(std::string_view bytes, char* out) {
  for (const char byte : bytes) out = put_utf8(kByteLetters[static_cast<unsigned char>(byte)], out);
  return out;
}

}  // namespace tokenmill
