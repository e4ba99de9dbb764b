#include "core/utf8.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>

namespace tokenmill {
namespace {

// Calls `visit(byte, whether it is part of a valid character)`.
template <class Visit>
void for_each_byte(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const size_t valid = valid_utf8_prefix(text);
    const size_t length = std::min(valid + 1, text.size());
    for (size_t i = 0; i < length; ++i) visit(static_cast<unsigned char>(text[i]), i < valid);
    text.remove_prefix(length);
  }
}

// The C1 controls, and the characters that break a line or reorder the text around them.
bool steers_terminal(char32_t character) {
  return (character >= 0x80 && character <= 0x9F) || (character >= 0x2028 && character <= 0x202E) ||
         (character >= 0x2066 && character <= 0x2069);
}

}  // namespace

std::string encode_utf8(char32_t character) {
  std::array<char, 4> bytes{};
  return {bytes.data(), put_utf8(character, bytes.data())};
}

std::string lowercase_ascii(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool is_valid_utf8(std::string_view text) {
  return text.empty() || simdjson::validate_utf8(text.data(), text.size());
}

size_t valid_utf8_prefix(std::string_view text) {
  size_t at = 0;
  while (at < text.size()) {
    const size_t length = character_length(text[at]);
    const bool ascii = static_cast<unsigned char>(text[at]) < 0x80;
    if (!ascii && !is_valid_utf8(text.substr(at, length))) break;
    at += length;
  }
  return at;
}

size_t invalid_sequence_length(std::string_view bytes) {
  const size_t whole = character_length(bytes[0]);
  size_t length = 1;
  for (; length + 1 < whole && length < bytes.size(); ++length) {
    std::string completed(bytes.substr(0, length + 1));
    completed.resize(whole, '\x80');
    if (!is_valid_utf8(completed)) break;
  }
  return length;
}

std::string repaired_utf8(std::string_view bytes) {
  std::string text;
  repair_utf8(bytes, [&](std::string_view piece) { text += piece; });
  return text;
}

std::string printable(std::string_view text) {
  std::string shown;
  for_each_byte(text, [&](unsigned char byte, bool valid) {
    if (!valid || byte < ' ' || byte == 0x7F) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += static_cast<char>(byte);
    }
  });
  return printable_json(shown);
}

std::string printable_json(std::string_view json) {
  std::string shown;
  while (!json.empty()) {
    const std::string_view bytes = json.substr(0, character_length(json.front()));
    const char32_t character = take_character(json);
    shown += steers_terminal(character) ? fmt::format("\\u{:04x}", uint32_t{character})
                                        : std::string(bytes);
  }
  return shown;
}

std::string shell_word(std::string_view word) {
  constexpr std::string_view kSpecial = " \t'\"\\$`*?[]{}()<>|&;#~!";
  if (word.find_first_of(kSpecial) == std::string_view::npos) return printable(word);
  std::string quoted = "'";
  for (const char byte : printable(word)) quoted += byte == '\'' ? "'\\''" : std::string(1, byte);
  return quoted + '\'';
}

void append_json_string(std::string_view text, JsonEscapes escapes, std::string& out) {
  constexpr std::string_view kControls = "\n\r\t\b\f";
  constexpr std::string_view kLetters = "nrtbf";
  out += '"';
  for_each_byte(text, [&](unsigned char byte, bool valid) {
    const auto character = static_cast<char>(byte);
    if (valid && byte >= ' ') {
      if (byte == '"' || byte == '\\') out += '\\';
      out += character;
    } else if (const size_t control = kControls.find(character);
               escapes == JsonEscapes::python && control != std::string_view::npos) {
      out += {'\\', kLetters[control]};
    } else {
      out += fmt::format("\\u{:04x}", valid ? byte : 0xDC00 + byte);
    }
  });
  out += '"';
}

std::string json_string(std::string_view text) {
  std::string quoted;
  append_json_string(text, JsonEscapes::numeric, quoted);
  return quoted;
}

}  // namespace tokenmill
