#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tokenmill {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline constexpr std::string_view kReplacementCharacter = "\uFFFD";
inline constexpr size_t kCodePoints = 0x110000;

/// `text` without up to `max_count` byte order marks at its start. Joined or re-saved files can
/// have several.
constexpr std::string_view skip_bom(std::string_view text, size_t max_count = SIZE_MAX) {
  for (; max_count > 0 && text.starts_with(kByteOrderMark); --max_count) {
    text.remove_prefix(kByteOrderMark.size());
  }
  return text;
}

constexpr bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80;
}

/// The length of the character that starts with `lead`; 1 for a byte that starts none.
constexpr size_t character_length(char lead) {
  const auto byte = static_cast<unsigned char>(lead);
  if (byte < 0xC0) return 1;
  if (byte < 0xE0) return 2;
  return byte < 0xF0 ? 3 : 4;
}

/// Removes the first character of `text`, which must be valid UTF-8 and not empty, and returns it.
[[gnu::always_inline]] constexpr char32_t take_character(std::string_view& text) {
  const auto low_bits = [&](size_t at) { return static_cast<char32_t>(text[at]) & 0x3FU; };
  char32_t value = static_cast<unsigned char>(text[0]);
  size_t length = 1;
  if (value >= 0xE0) {
    const bool is_longest = value >= 0xF0;
    value = (value & 0x0FU) << 12U | low_bits(1) << 6U | low_bits(2);
    if (is_longest) value = (value & 0x7FFFU) << 6U | low_bits(3);
    length = is_longest ? 4 : 3;
  } else if (value >= 0xC0) {
    value = (value & 0x1FU) << 6U | low_bits(1);
    length = 2;
  }
  text.remove_prefix(length);
  return value;
}

/// The same for the last character.
constexpr char32_t take_last_character(std::string_view& text) {
  size_t start = text.size() - 1;
  while (is_continuation(text[start])) --start;
  std::string_view last = text.substr(start);
  text.remove_suffix(last.size());
  return take_character(last);
}

/// Writes up to four bytes and returns their end.
constexpr char* put_utf8(char32_t character, char* out) {
  if (character < 0x80) {
    *out = static_cast<char>(character);
    return out + 1;
  }
  size_t length = 2;
  if (character >= 0x800) length = character >= 0x10000 ? 4 : 3;
  for (size_t i = length - 1; i > 0; --i, character >>= 6U) {
    out[i] = static_cast<char>(0x80U | (character & 0x3FU));
  }
  *out = static_cast<char>((0xFF00U >> length) | character);
  return out + length;
}

/// The last boundary of characters at or before `at`, which may lie past the end.
constexpr size_t character_start(std::string_view text, size_t at) {
  if (at >= text.size()) return text.size();
  while (at > 0 && is_continuation(text[at])) --at;
  return at;
}

std::string encode_utf8(char32_t character);

/// Without spaces, tabs and line ends at either end.
constexpr std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowercase_ascii(std::string_view text);

bool is_valid_utf8(std::string_view text);

/// The length of the longest prefix that is valid UTF-8.
size_t valid_utf8_prefix(std::string_view text);

/// The length of the invalid sequence at the start of `bytes`: all the bytes that could have begun
/// one character. Unicode recommends one U+FFFD for each such sequence, and Python does so.
size_t invalid_sequence_length(std::string_view bytes);

/// Calls `put(text)` with the successive pieces of `bytes`, repaired: each invalid sequence becomes
/// U+FFFD. Returns the number of replacements.
template <class Put>
uint64_t repair_utf8(std::string_view bytes, Put put) {
  uint64_t replaced = 0;
  for (size_t valid = 0; (valid = valid_utf8_prefix(bytes)) < bytes.size(); ++replaced) {
    put(bytes.substr(0, valid));
    put(kReplacementCharacter);
    bytes.remove_prefix(valid + invalid_sequence_length(bytes.substr(valid)));
  }
  put(bytes);
  return replaced;
}

std::string repaired_utf8(std::string_view bytes);

/// `text` with control characters and invalid bytes written as \xNN, so that a file name or a
/// field name cannot break a line or steer a terminal.
std::string printable(std::string_view text);
/// The same JSON text, with the characters beyond ASCII that steer a terminal written as \uNNNN.
std::string printable_json(std::string_view json);

/// `printable(word)`, in quotes if a shell needs them. For a value that a message suggests.
std::string shell_word(std::string_view word);

enum class JsonEscapes : uint8_t {
  /// Every control character is written as \u00XX.
  numeric,
  /// As Python's json.dumps writes them: \n, \r, \t, \b and \f where those exist.
  python,
};

/// Appends `text` as a JSON string, with its quotes. An invalid byte, as a file name may hold, is
/// written as Python's os.fsdecode reads it: \udc80 to \udcff.
void append_json_string(std::string_view text, JsonEscapes escapes, std::string& out);

/// The same with numeric escapes. A job's identity hashes this output, so it must never change.
std::string json_string(std::string_view text);

}  // namespace tokenmill
