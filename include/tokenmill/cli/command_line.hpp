#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>

#include "tokenmill/job/convert.hpp"
#include "tokenmill/job/estimate.hpp"
#include "tokenmill/job/export.hpp"
#include "tokenmill/job/inspect.hpp"
#include "tokenmill/job/merge.hpp"
#include "tokenmill/job/train_tokenizer.hpp"
#include "tokenmill/job/verify.hpp"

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
