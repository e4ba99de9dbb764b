#include "input/read_options.hpp"

namespace tokenmill {

std::optional<TextPattern> TextPattern::parse(std::string_view pattern) {
  TextPattern parsed{{}, {""}};
  while (!pattern.empty()) {
    const bool is_doubled = pattern.starts_with("{{") || pattern.starts_with("}}");
    if (is_doubled || (pattern[0] != '{' && pattern[0] != '}')) {
      parsed.between.back() += pattern[0];
      pattern.remove_prefix(is_doubled ? 2 : 1);
      continue;
    }
    const size_t end = pattern.find_first_of("{}", 1);
    if (pattern[0] == '}' || end == std::string_view::npos || pattern[end] == '{' || end == 1)
      return {};
    parsed.fields.emplace_back(pattern.substr(1, end - 1));
    parsed.between.emplace_back();
    pattern.remove_prefix(end + 1);
  }
  return parsed.fields.empty() ? std::nullopt : std::optional(parsed);
}

}  // namespace tokenmill
