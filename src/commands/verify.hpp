#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "commands/command.hpp"

namespace tokenmill {

struct VerifyOptions {
  fs::path folder;
  std::optional<uint64_t> memory_limit;
  bool against_input = false;
  /// How many documents are encoded again. Unset: by their length.
  std::optional<uint64_t> sample;
};

/// Reads all of a dataset, and throws if anything in it is wrong. All ranks call it.
std::string verify(const Context& context, const VerifyOptions& options);

Command verify_command();

}  // namespace tokenmill
