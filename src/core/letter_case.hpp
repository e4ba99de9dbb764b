#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace tokenmill {

/// If `text` starts with `prefix` in any letter case, the number of bytes of `text` that match.
std::optional<size_t> match_in_any_case(std::string_view text, std::string_view prefix);

inline bool is_same_in_any_case(std::string_view a, std::string_view b) {
  return match_in_any_case(a, b) == a.size();
}

}  // namespace tokenmill
