#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace tokenmill {

/// `match_in_any_case` without its shortcut.
std::optional<size_t> match_each_letter(std::string_view text, std::string_view prefix);

/// If `text` starts with `prefix` in any letter case, the number of bytes of `text` that match.
inline std::optional<size_t> match_in_any_case(std::string_view text, std::string_view prefix) {
  // Each key of a message is compared with dozens of names, and most differ in their first letter.
  // The two cases of an ASCII letter differ only in the bit 0x20.
  if (!text.empty() && !prefix.empty()) {
    const auto a = static_cast<unsigned char>(text.front());
    const auto b = static_cast<unsigned char>(prefix.front());
    if ((a | b) < 0x80 && (a | 0x20U) != (b | 0x20U)) return {};
  }
  return match_each_letter(text, prefix);
}

inline bool is_same_in_any_case(std::string_view a, std::string_view b) {
  return match_in_any_case(a, b) == a.size();
}

}  // namespace tokenmill
