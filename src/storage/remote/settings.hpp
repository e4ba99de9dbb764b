#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/machine.hpp"
#include "core/numbers.hpp"

namespace tokenmill {

/// How URLs are reached. Like a mount, these hold for the whole process, so that a path is all
/// that any other module needs. Change them only while no transfer runs.
struct RemoteSettings {
  /// Empty for the folder that TMPDIR names.
  std::filesystem::path scratch;
  bool is_unsigned = false;
  bool requester_pays = false;
  /// The most that one reader holds of the objects that it reads.
  uint64_t read_ahead = 4 * kMiB;
};

RemoteSettings& remote_settings();

/// A number of seconds from an environment variable, or `usual` if it is not set.
uint64_t seconds_from(const char* variable, uint64_t usual);

}  // namespace tokenmill
