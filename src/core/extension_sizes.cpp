#include "core/extension_sizes.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/numbers.hpp"
#include "core/utf8.hpp"

namespace tokenmill {

std::vector<std::pair<std::string, uint64_t>> largest_first(
    const std::map<std::string, uint64_t>& sizes) {
  std::vector<std::pair<std::string, uint64_t>> sorted(sizes.begin(), sizes.end());
  std::ranges::stable_sort(sorted, [](auto& a, auto& b) { return a.second > b.second; });
  return sorted;
}

std::string describe_extensions(const std::map<std::string, uint64_t>& sizes) {
  constexpr size_t kMaxShown = 4;
  std::vector<std::string> shown;
  for (const auto& [extension, bytes] : largest_first(sizes)) {
    if (shown.size() == kMaxShown) return fmt::format("{}, ...", fmt::join(shown, ", "));
    shown.push_back(fmt::format("{} {}", extension.empty() ? "no extension" : printable(extension),
                                format_size(bytes)));
  }
  return fmt::format("{}", fmt::join(shown, ", "));
}

}  // namespace tokenmill
