#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tokenmill {

/// `; did you mean "NAME"?` for the name that `word` probably misspells or begins, with `prefix`
/// before it. Empty if none is close.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> names,
                         std::string_view prefix = "");

}  // namespace tokenmill
