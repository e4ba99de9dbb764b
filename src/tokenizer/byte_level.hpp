#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "core/utf8.hpp"

namespace tokenmill {

/// GPT-2's bytes_to_unicode table, which byte-level vocabularies use to write bytes as characters.
/// Printable Latin-1 bytes map to themselves. The others map, in order, to U+0100 and up, so a
/// space is U+0120.
inline constexpr std::array<char32_t, 256> kByteToUnicode = [] {
  std::array<char32_t, 256> letters{};
  char32_t spare = 256;
  for (char32_t byte = 0; byte < 256; ++byte) {
    const bool prints = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    letters[byte] = prints ? byte : spare++;
  }
  return letters;
}();

/// The inverse. A character that is not in the table gives some byte.
inline unsigned char unicode_to_byte(char32_t letter) {
  static constexpr auto kBytes = [] {
    std::array<unsigned char, 512> bytes{};
    for (size_t byte = 0; byte < 256; ++byte)
      bytes[kByteToUnicode[byte]] = static_cast<unsigned char>(byte);
    return bytes;
  }();
  return kBytes[letter % kBytes.size()];
}

/// Writes at most one byte for each byte of a token, and returns the end.
inline char* unicode_to_bytes(std::string_view token, char* out) {
  uint32_t letter = 0;
  for (const char each : token) {  // Without a branch, since a space is as common as a letter.
    const auto byte = static_cast<unsigned char>(each);
    letter = byte < 0x80 ? byte : letter << 6U | (byte & (byte < 0xC0 ? 0x3FU : 0x1FU));
    *out = static_cast<char>(unicode_to_byte(letter));
    out += byte < 0xC0 ? 1 : 0;
    letter = byte < 0xC0 ? 0 : letter;
  }
  return out;
}

/// Maps each byte through that table. Writes at most two bytes per input byte and returns the end.
inline char* bytes_to_unicode(std::string_view bytes, char* out) {
  for (const char byte : bytes)
    out = put_utf8(kByteToUnicode[static_cast<unsigned char>(byte)], out);
  return out;
}

}  // namespace tokenmill
