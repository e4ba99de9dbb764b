#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace tokenmill {

inline constexpr std::string_view kGeneratedNote = "Generated from the table of options.";

/// In one pass, so that what is put in is not escaped again.
inline std::string escaped(std::string_view text,
                           std::initializer_list<std::pair<char, std::string_view>> escapes) {
  std::string result;
  for (const char& letter : text) {
    std::string_view written(&letter, 1);
    for (const auto& [special, escape] : escapes) {
      if (letter == special) written = escape;
    }
    result += written;
  }
  return result;
}

}  // namespace tokenmill
