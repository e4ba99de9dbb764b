#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>

#include "commands/convert.hpp"
#include "commands/estimate.hpp"
#include "commands/export.hpp"
#include "commands/inspect.hpp"
#include "commands/merge.hpp"
#include "commands/train_tokenizer.hpp"
#include "commands/verify.hpp"

namespace tokenmill {

/// A request for help or the version, already answered.
struct ShowText {
  std::string text;
};

struct Invocation {
  std::variant<ShowText, ConvertOptions, EstimateOptions, ExportOptions, InspectOptions,
               VerifyOptions, MergeOptions, TrainOptions>
      command;
  /// The local ranks to start, if no launcher has.
  uint64_t ranks = 1;
};

/// Reads the arguments after the program's name, and the config file if they name one. Throws
/// UsageError for anything wrong in either.
Invocation parse_command_line(std::span<const std::string> arguments);

}  // namespace tokenmill
