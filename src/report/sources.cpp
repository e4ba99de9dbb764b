#include "report/sources.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "core/utf8.hpp"

namespace tokenmill {

std::string source_name(std::string_view path) {
  return is_valid_utf8(path) ? std::string(path) : printable(path);
}

std::vector<SourceTotal> rank_sources(std::span<const SourceTotal> totals) {
  SourceTotal others;
  std::map<std::string_view, SourceTotal> by_name;
  for (const SourceTotal& total : totals) {
    (total.name.empty() ? others : by_name[total.name]) += total;
  }
  std::vector<SourceTotal> ranked;
  ranked.reserve(by_name.size() + 1);
  for (const auto& [name, total] : by_name) {
    ranked.push_back(
        {std::string(name), total.files, total.documents, total.tokens, total.removed, total.text});
  }
  std::ranges::stable_sort(ranked, std::greater(), &SourceTotal::tokens);
  for (; ranked.size() > kMaxSources; ranked.pop_back()) others += ranked.back();
  if (others.files > 0 || others.documents + others.removed > 0) ranked.push_back(others);
  return ranked;
}

}  // namespace tokenmill
