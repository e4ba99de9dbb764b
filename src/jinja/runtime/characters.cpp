#include "jinja/runtime/characters.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cwctype>
#include <span>
#include <utility>

#include "core/unicode_locale.hpp"
#include "core/utf8.hpp"
#include "jinja/errors.hpp"

namespace tokenmill::jinja {
namespace {

using CharacterRange = std::pair<char32_t, char32_t>;

// Format characters and private use, which the C library counts as printable.
constexpr auto kInvisible = std::to_array<CharacterRange>(
    {{0xAD, 0xAD},       {0x600, 0x605},     {0x61C, 0x61C},     {0x6DD, 0x6DD},
     {0x70F, 0x70F},     {0x890, 0x891},     {0x8E2, 0x8E2},     {0x180E, 0x180E},
     {0x200B, 0x200F},   {0x202A, 0x202E},   {0x2060, 0x206F},   {0xE000, 0xF8FF},
     {0xFEFF, 0xFEFF},   {0xFFF9, 0xFFFB},   {0x110BD, 0x110BD}, {0x110CD, 0x110CD},
     {0x13430, 0x1343F}, {0x1BCA0, 0x1BCA3}, {0x1D173, 0x1D17A}, {0xE0001, 0xE007F},
     {0xF0000, 0x10FFFF}});

// The first of each script's ten digits, in the Basic Multilingual Plane.
constexpr auto kZeros = std::to_array<char32_t>(
    {0x30,   0x660,  0x6F0,  0x7C0,  0x966,  0x9E6,  0xA66,  0xAE6,  0xB66,  0xBE6,
     0xC66,  0xCE6,  0xD66,  0xDE6,  0xE50,  0xED0,  0xF20,  0x1040, 0x1090, 0x17E0,
     0x1810, 0x1946, 0x19D0, 0x1A80, 0x1A90, 0x1B50, 0x1BB0, 0x1C40, 0x1C50, 0xA620,
     0xA8D0, 0xA900, 0xA9D0, 0xA9F0, 0xAA50, 0xABF0, 0xFF10});

// Letters that become several in upper case.
struct Expansion {
  char32_t letter;
  std::string_view upper;
  std::string_view title;
};
constexpr auto kExpansions = std::to_array<Expansion>({
    {0xDF, "SS", "Ss"},
    {0x149, "\u02BCN", "\u02BCN"},
    {0x1F0, "J\u030C", "J\u030C"},
    {0x390, "\u0399\u0308\u0301", "\u0399\u0308\u0301"},
    {0x3B0, "\u03A5\u0308\u0301", "\u03A5\u0308\u0301"},
    {0x587, "\u0535\u0552", "\u0535\u0582"},
    {0xFB00, "FF", "Ff"},
    {0xFB01, "FI", "Fi"},
    {0xFB02, "FL", "Fl"},
    {0xFB03, "FFI", "Ffi"},
    {0xFB04, "FFL", "Ffl"},
    {0xFB05, "ST", "St"},
    {0xFB06, "ST", "St"},
});
// The ranges of the rest, which are rare.
constexpr auto kOtherExpansions = std::to_array<CharacterRange>(
    {{0x1E96, 0x1E9A}, {0x1F50, 0x1F56}, {0x1F80, 0x1FFC}, {0xFB13, 0xFB17}});

bool is_in(std::span<const CharacterRange> ranges, char32_t c) {
  return std::ranges::any_of(
      ranges, [c](const CharacterRange& range) { return c >= range.first && c <= range.second; });
}

locale_t needed_locale() {
  if (unicode_locale() != nullptr) return unicode_locale();
  throw RenderError("letters beyond ASCII need the locale C.UTF-8, which this system lacks");
}

bool is_skipped_for_case(char32_t c) {
  return c == '\'' || c == '.' || c == ':' || c == '^' || c == '`' || c == 0xAD || c == 0xB7 ||
         c == 0x2018 || c == 0x2019 || (c >= 0x2B0 && c <= 0x36F) || (c >= 0x200B && c <= 0x200F);
}

// Whether a capital sigma between these texts ends a word.
bool is_final_sigma(std::string_view before, std::string_view after) {
  const auto is_next_cased = [](std::string_view text, auto take) {
    while (!text.empty()) {
      if (const char32_t c = take(text); !is_skipped_for_case(c)) return is_cased(c);
    }
    return false;
  };
  return is_next_cased(before, [](auto& text) { return take_last_character(text); }) &&
         !is_next_cased(after, [](auto& text) { return take_character(text); });
}

}  // namespace

bool is_decimal(char32_t c) {
  return std::ranges::any_of(kZeros, [c](char32_t zero) { return c >= zero && c < zero + 10; });
}

bool is_letter(char32_t c) {
  if (c < 0x80) return is_cased(c);
  return ::iswalpha_l(c, needed_locale()) != 0 && !is_decimal(c);
}

bool is_upper(char32_t c) {
  return c < 0x80 ? c >= 'A' && c <= 'Z' : ::iswupper_l(c, needed_locale()) != 0;
}

bool is_lower(char32_t c) {
  return c < 0x80 ? c >= 'a' && c <= 'z' : ::iswlower_l(c, needed_locale()) != 0;
}

bool is_printable(char32_t c) {
  if (c < 0x80) return c >= 0x20 && c < 0x7F;
  return !is_space(c) && ::iswprint_l(c, needed_locale()) != 0 && !is_in(kInvisible, c);
}

std::string in_case(std::string_view text, size_t at, Case wanted) {
  std::string_view after = text.substr(at);
  const char32_t c = take_character(after);
  if (c < 0x80) {
    const bool changes = wanted == Case::lower ? is_upper(c) : is_lower(c);
    return encode_utf8(changes ? c ^ 0x20U : c);
  }
  if (wanted == Case::lower) {
    if (c == 0x130) return "i\u0307";
    if (c == 0x3A3 && is_final_sigma(text.substr(0, at), after)) return "\u03C2";
    return encode_utf8(::towlower_l(c, needed_locale()));
  }
  for (const auto& [letter, upper, title] : kExpansions) {
    if (letter == c) return std::string(wanted == Case::upper ? upper : title);
  }
  if (is_in(kOtherExpansions, c)) {
    throw RenderError("the upper case of U+{:04X} is not implemented", uint32_t{c});
  }
  if (wanted == Case::upper) return encode_utf8(::towupper_l(c, needed_locale()));
  return encode_utf8(::towctrans_l(c, ::wctrans_l("totitle", needed_locale()), needed_locale()));
}

std::string_view without_leading_space(std::string_view text) {
  for (std::string_view rest = text; !rest.empty() && is_space(take_character(rest));) text = rest;
  return text;
}

std::string_view without_trailing_space(std::string_view text) {
  for (std::string_view rest = text; !rest.empty() && is_space(take_last_character(rest));) {
    text = rest;
  }
  return text;
}

std::string hex_escape(char32_t c) {
  const uint32_t number = c;
  if (c < 0x100) return fmt::format("\\x{:02x}", number);
  return c < 0x10000 ? fmt::format("\\u{:04x}", number) : fmt::format("\\U{:08x}", number);
}

}  // namespace tokenmill::jinja
