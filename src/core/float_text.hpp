#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <string>

namespace tokenmill {

/// What Python's repr() gives: the fewest digits that read back as `number`, and always a sign that
/// it is a float, as in "18.0", "1e-05" and "inf". Inline, since the Arrow plugin uses it too.
inline std::string python_float(double number) {
  if (std::isnan(number)) return "nan";
  const double size = std::abs(number);
  const bool is_fixed = size == 0 || (size >= 1e-4 && size < 1e16);
  std::array<char, 32> digits{};
  const auto format = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), number, format).ptr);
  if (is_fixed && text.find('.') == std::string::npos) text += ".0";
  return text;
}

}  // namespace tokenmill
