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
  std::optional<uint64_t> token = {};
  uint64_t random = 0;
  std::optional<uint64_t> seed = {};
  std::string sought = {};
  uint64_t limit = 0;
  bool decodes = false;
};

/// The summary of a dataset or an export, or some of its documents. It does not search.
std::string inspect(const InspectOptions& options);

Command inspect_command();

}  // namespace tokenmill
