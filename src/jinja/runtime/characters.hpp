#pragma once

// Characters as Python classifies them.

#include <cstddef>
#include <string>
#include <string_view>

namespace tokenmill::jinja {

/// str.isspace, which unlike Unicode includes U+001C to U+001F.
constexpr bool is_space(char32_t c) {
  if (c < 0x80) return (c >= 0x09 && c <= 0x0D) || (c >= 0x1C && c <= 0x20);
  return c == 0x85 || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x2028 ||
         c == 0x2029 || c == 0x202F || c == 0x205F || c == 0x3000;
}

/// Where str.splitlines splits.
constexpr bool is_line_break(char32_t c) {
  return (c >= 0x0A && c <= 0x0D) || (c >= 0x1C && c <= 0x1E) || c == 0x85 || c == 0x2028 ||
         c == 0x2029;
}

constexpr bool is_ascii_digit(char32_t c) { return c >= '0' && c <= '9'; }

bool is_decimal(char32_t c);
bool is_letter(char32_t c);
bool is_upper(char32_t c);
bool is_lower(char32_t c);
inline bool is_cased(char32_t c) { return is_upper(c) || is_lower(c); }

/// Whether repr() shows it as it is.
bool is_printable(char32_t c);

enum class Case : unsigned char { lower, upper, title };

/// The character at byte `at` of `text` in that case, which may be several characters. Throws
/// RenderError for the few whose mapping is not implemented.
std::string in_case(std::string_view text, size_t at, Case wanted);

std::string_view without_leading_space(std::string_view text);
std::string_view without_trailing_space(std::string_view text);

/// Python's escape for a character: \xe9, \u20ac or \U0001f600.
std::string hex_escape(char32_t c);

}  // namespace tokenmill::jinja
