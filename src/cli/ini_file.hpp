#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace tokenmill {

struct IniEntry {
  std::string key;  // In lower case, with dashes for underscores.
  std::string value;
  size_t line = 0;
};

/// Reads lines of "key = value". Section headings are passed over. Boost's reader is not used
/// because it ends a value at any '#', quoted or not, which silently changes a separator or a path.
std::vector<IniEntry> read_ini_file(const std::string& path);

}  // namespace tokenmill
