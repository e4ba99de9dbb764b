#include "input/glob.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace tokenmill {
namespace {

std::vector<std::string> names_in(std::string_view path) {
  std::vector<std::string> names;
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    if (!name.empty() && name != ".") names.emplace_back(name);
    path.remove_prefix(std::min(name.size() + 1, path.size()));
  }
  return names;
}

}  // namespace

bool has_wildcard(std::string_view text) { return text.find_first_of("*?[") != text.npos; }

// After a mismatch only the last "**" takes one more name, so the time is at most quadratic.
bool matches_glob(std::string_view pattern, std::string_view path) {
  const std::vector<std::string> parts = names_in(pattern);
  const std::vector<std::string> names = names_in(path);
  size_t part = 0;
  size_t after_span = 0;  // Zero until a "**" has been met.
  size_t span_end = 0;
  for (size_t name = 0; name < names.size();) {
    if (part < parts.size() && parts[part] == "**") {
      after_span = ++part;
      span_end = name;
    } else if (part < parts.size() && ::fnmatch(parts[part].c_str(), names[name].c_str(), 0) == 0) {
      ++part;
      ++name;
    } else if (after_span > 0) {
      part = after_span;
      name = ++span_end;
    } else {
      return false;
    }
  }
  while (part < parts.size() && parts[part] == "**") ++part;
  return part == parts.size();
}

bool is_hidden_path(std::string_view path) {
  return std::ranges::any_of(names_in(path),
                             [](auto& name) { return name[0] == '.' && name != ".."; });
}

bool FileSelection::matches(std::string_view pattern, std::string_view path) {
  return matches_glob((pattern.starts_with('/') ? "" : "**/") + std::string(pattern) + "/**", path);
}

bool FileSelection::includes(std::string_view path) const {
  return std::ranges::any_of(included, [&](auto& pattern) { return matches(pattern, path); });
}

bool FileSelection::excludes(std::string_view path) const {
  return std::ranges::any_of(excluded, [&](auto& pattern) { return matches(pattern, path); });
}

}  // namespace tokenmill
