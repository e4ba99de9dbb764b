#pragma once

#include <string_view>

namespace tokenmill {

/// Whether `token` is a number by JSON's grammar, or one of the words that Python writes for a
/// float: NaN, Infinity and -Infinity.
constexpr bool is_json_number(std::string_view token) {
  const auto take = [&](std::string_view choices) {
    const bool is_next = !token.empty() && choices.find(token.front()) != std::string_view::npos;
    if (is_next) token.remove_prefix(1);
    return is_next;
  };
  const auto take_digits = [&] {
    bool has_any = false;
    while (take("0123456789")) has_any = true;
    return has_any;
  };
  if (token == "NaN") return true;
  take("-");
  if (token == "Infinity") return true;
  if (!take("0") && !take_digits()) return false;
  if (take(".") && !take_digits()) return false;
  if (take("eE")) {
    take("+-");
    if (!take_digits()) return false;
  }
  return token.empty();
}

}  // namespace tokenmill
