#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tokenmill {

bool has_wildcard(std::string_view text);

/// Whether the whole `path` matches. "*", "?" and "[...]" work within one name, as in a shell, and
/// "**" stands for any number of names.
bool matches_glob(std::string_view pattern, std::string_view path);

/// Whether one of the names in `path` starts with a dot, and is not "." or "..".
bool is_hidden_path(std::string_view path);

/// --include and --exclude. A pattern may match anywhere in a path, as long as it takes whole
/// names. So "*.py" matches a file in any folder, and "tests" matches all below such a folder.
/// A pattern that starts with "/" must match from the start of the path.
struct FileSelection {
  static bool matches(std::string_view pattern, std::string_view path);

  [[nodiscard]] bool includes(std::string_view path) const;
  [[nodiscard]] bool excludes(std::string_view path) const;

  std::vector<std::string> included;
  std::vector<std::string> excluded;
};

}  // namespace tokenmill
