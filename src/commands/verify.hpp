#pragma once

#include <cstdint>
#include <optional>

#include "cluster/world.hpp"
#include "storage/file.hpp"

namespace tokenmill {

struct VerifyOptions {
  fs::path folder;
  std::optional<uint64_t> memory_limit;
  bool against_input = false;
  /// How many documents are encoded again. Unset: by their length.
  std::optional<uint64_t> sample;
};

/// Reads all of a dataset, and throws if anything in it is wrong. All ranks call it.
void verify(const World& world, const VerifyOptions& options);

}  // namespace tokenmill
