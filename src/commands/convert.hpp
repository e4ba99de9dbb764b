#pragma once

#include <optional>

#include "commands/command.hpp"
#include "pipeline/pass_options.hpp"
#include "report/summary.hpp"

namespace tokenmill {

/// Turns a corpus into a dataset, or finishes one. All ranks call it, and the leader gets the
/// summary.
std::optional<DatasetSummary> convert(const Context& context, const PassOptions& options);

Command convert_command();

}  // namespace tokenmill
