#include "core/suggestion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/utf8.hpp"

namespace tokenmill {
namespace {

// Insertions, deletions, replacements, and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> last(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(last);
    last.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view word, std::span<const std::string_view> names,
                         std::string_view prefix) {
  const std::string typed = lowercase_ascii(word);
  const size_t allowed = std::max<size_t>(1, typed.size() / 3);
  size_t least = allowed + 2;
  std::string_view best;
  for (const std::string_view name : names) {
    size_t distance = edit_distance(typed, name);
    // An abbreviation, or a name with something after it, comes after any misspelling.
    if (distance > allowed) {
      const size_t shared = std::min(typed.size(), name.size());
      if (shared < 3 || !name.starts_with(typed.substr(0, shared))) continue;
      distance = allowed + 1;
    }
    if (distance >= least) continue;
    least = distance;
    best = name;
  }
  return best.empty() ? "" : fmt::format("; did you mean \"{}{}\"?", prefix, best);
}

}  // namespace tokenmill
