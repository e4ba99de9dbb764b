#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "commands/command.hpp"
#include "options/option_values.hpp"

namespace tokenmill {

/// Reads the arguments after a command's name, and the config file if they name one. The command
/// line wins over the file. Throws UsageError.
OptionValues read_arguments(const Command& command, std::span<const std::string> arguments,
                            std::vector<std::string>& warnings);

/// The help or version that the arguments ask for, if they do. Showing it needs no MPI.
std::optional<std::string> requested_text(std::span<const std::string> arguments);

/// Reads all arguments after the program's name. Throws UsageError.
Invocation parse_command_line(std::span<const std::string> arguments);

}  // namespace tokenmill
