#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "options/option.hpp"
#include "options/option_values.hpp"
#include "pipeline/context.hpp"
#include "report/console.hpp"
#include "storage/file.hpp"

namespace tokenmill {

/// A command whose options are read and checked.
struct Invocation {
  /// All ranks call it. On the leader it returns the result, as text for standard output.
  std::function<std::string(const Context&)> run;
  /// The local ranks to start, if no launcher has.
  uint64_t ranks = 1;
  /// About the arguments.
  std::vector<std::string> warnings = {};
};

struct Command {
  std::string_view name;
  std::string_view synopsis;
  std::string_view purpose;
  OptionTable options;
  /// Throws UsageError.
  Invocation (*prepare)(OptionValues&);

  [[nodiscard]] std::string usage() const { return fmt::format("tokenmill {} {}", name, synopsis); }
};

std::span<const Command> commands();

// What several commands share.

Option ranks_option();
Option config_option();
Option json_option();
uint64_t read_ranks(const OptionValues& values);
/// The operand of a command that takes one dataset.
fs::path only_folder(std::string_view command, const OptionValues& values);
/// Gives one of the table's options another help.
void set_help(OptionTable& table, std::string_view name, std::string help);
/// For a command that runs on the leader alone.
Invocation on_leader(std::function<std::string(Console&)> run);

}  // namespace tokenmill
