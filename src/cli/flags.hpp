#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tokenmill {

/// The one definition of a flag, from which parsing, config keys and help all come.
struct Flag {
  std::string_view name;
  std::string_view value;  // Empty for a switch.
  std::string_view help;
  char letter = 0;
  /// All its values count, and not just the last.
  bool repeats = false;
};

struct Command {
  std::string_view name;
  std::string_view synopsis;
  std::string_view purpose;
  std::span<const Flag> flags;

  /// Null if the command has no such flag.
  [[nodiscard]] const Flag* find(std::string_view flag) const;
  [[nodiscard]] std::string help() const;
};

std::span<const Command> commands();
/// Those of convert that need --template.
std::span<const Flag> flags_of_templates();
std::string general_help();

}  // namespace tokenmill
