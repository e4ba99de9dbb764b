#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "commands/command.hpp"
#include "options/option.hpp"

namespace tokenmill {

enum class Paths : uint8_t { none, folders, all };

/// What a shell can offer as a flag's value.
struct Values {
  std::vector<std::string> words;
  Paths paths = Paths::none;
};

inline Values values_of(const Option& option) {
  if (option.type == ValueType::boolean) return {{"yes", "no"}};
  Values values{{option.choices.begin(), option.choices.end()}};
  if (option.type == ValueType::path) values.paths = Paths::all;
  if (option.type == ValueType::folder) values.paths = Paths::folders;
  return values;
}

/// What a shell can offer for the arguments that are not options.
inline Paths operands_of(const Command& command) {
  return command.synopsis.starts_with("DIR") ? Paths::folders : Paths::all;
}

}  // namespace tokenmill
