#pragma once

#include <cstdint>
#include <optional>

#include "storage/file.hpp"

namespace tokenmill {

struct InspectOptions {
  fs::path folder;
  bool json = false;
  std::optional<uint64_t> document = {};
};

/// Prints a dataset's summary, or one of its documents.
void inspect(const InspectOptions& options);

}  // namespace tokenmill
