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
  uint64_t random = 0;
  std::optional<uint64_t> seed = {};
  std::string sought = {};
  uint64_t limit = 0;
  bool decodes = false;
};

/// A dataset's summary, or some of its documents. It does not search.
std::string inspect(const InspectOptions& options);

Command inspect_command();

}  // namespace tokenmill
