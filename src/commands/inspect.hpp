#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "commands/command.hpp"

namespace tokenmill {

struct InspectOptions {
  fs::path folder;
  bool json = false;
  std::optional<uint64_t> document = {};
};

/// A dataset's summary, or one of its documents.
std::string inspect(const InspectOptions& options);

Command inspect_command();

}  // namespace tokenmill
