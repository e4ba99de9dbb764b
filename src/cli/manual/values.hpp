#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/flags.hpp"

namespace tokenmill {

enum class Paths : uint8_t { none, folders, all };

/// What a shell can offer as a flag's value.
struct Values {
  std::vector<std::string> words;
  Paths paths = Paths::none;
};

Values values_of(const Command& command, const Flag& flag);

/// What a shell can offer for the arguments that are no flags.
Paths operands_of(const Command& command);

}  // namespace tokenmill
