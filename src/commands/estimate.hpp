#pragma once

#include <cstdint>
#include <string>

#include "commands/command.hpp"
#include "pipeline/pass_options.hpp"

namespace tokenmill {

struct EstimateOptions {
  PassOptions pass;
  /// The ranks that the job would have.
  uint64_t ranks = 1;
  bool json = false;
};

/// What a conversion would give and cost, as text or JSON. It writes nothing. All ranks call it,
/// and the leader gets the result.
std::string estimate(const Context& context, const EstimateOptions& options);

Command estimate_command();

}  // namespace tokenmill
