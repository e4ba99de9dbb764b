#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tokenmill {

inline constexpr std::string_view kGeneratedNote = "Generated from the flags in src/cli/flags.cpp.";

inline std::vector<std::string> split_at(std::string_view text, std::string_view separator) {
  std::vector<std::string> pieces;
  for (size_t at = 0; (at = text.find(separator)) != std::string_view::npos;) {
    pieces.emplace_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  pieces.emplace_back(text);
  return pieces;
}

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
