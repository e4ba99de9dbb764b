#pragma once

#include <string>

#include "commands/command.hpp"

namespace tokenmill {

std::string general_help();
std::string help_of(const Command& command);

/// The table of every command's options as JSON, for programs that build a command line.
std::string options_as_json();

}  // namespace tokenmill
