#pragma once

// The size of some files, by their extension.

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace tokenmill {

std::vector<std::pair<std::string, uint64_t>> largest_first(
    const std::map<std::string, uint64_t>& sizes);

/// The largest few: ".py 1.5 MiB, .rst 20.0 KiB".
std::string describe_extensions(const std::map<std::string, uint64_t>& sizes);

}  // namespace tokenmill
