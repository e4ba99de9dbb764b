#include "core/letter_case.hpp"

#include <cwctype>

#include "core/unicode_locale.hpp"
#include "core/utf8.hpp"

namespace tokenmill {
namespace {

constexpr char32_t fold_ascii(char32_t letter) {
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

// Going through upper case also joins the two forms of Greek sigma.
char32_t fold_case(char32_t letter) {
  const locale_t unicode = unicode_locale();
  if (unicode == nullptr) return fold_ascii(letter);
  return ::towlower_l(::towupper_l(letter, unicode), unicode);
}

std::optional<size_t> match_characters(std::string_view text, std::string_view prefix) {
  if (text.starts_with(prefix)) return prefix.size();
  if (!is_valid_utf8(text) || !is_valid_utf8(prefix)) return {};
  std::string_view rest = text;
  while (!prefix.empty()) {
    if (rest.empty() || fold_case(take_character(rest)) != fold_case(take_character(prefix))) {
      return {};
    }
  }
  return text.size() - rest.size();
}

}  // namespace

std::optional<size_t> match_each_letter(std::string_view text, std::string_view prefix) {
  for (size_t at = 0; at < prefix.size(); ++at) {
    if (at == text.size()) return {};
    const auto a = static_cast<unsigned char>(text[at]);
    const auto b = static_cast<unsigned char>(prefix[at]);
    if (a >= 0x80 || b >= 0x80) return match_characters(text, prefix);
    if (fold_ascii(a) != fold_ascii(b)) return {};
  }
  return prefix.size();
}

}  // namespace tokenmill
