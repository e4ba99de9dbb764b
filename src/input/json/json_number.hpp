#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace tokenmill {

/// Whether `token` is a number by JSON's grammar, or one of the words that Python writes for a
/// float: NaN, Infinity and -Infinity.
constexpr bool is_json_number(std::string_view token) {
  const auto take = [&](std::string_view choices) {
    const bool is_next = !token.empty() && std::ranges::count(choices, token.front()) > 0;
    if (is_next) token.remove_prefix(1);
    return is_next;
  };
  const auto take_digits = [&] {
    const size_t size = token.size();
    while (!token.empty() && token.front() >= '0' && token.front() <= '9') token.remove_prefix(1);
    return token.size() < size;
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
