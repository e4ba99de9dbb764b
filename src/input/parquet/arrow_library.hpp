#pragma once

#include <cstdint>
#include <string>

#include "core/numbers.hpp"
#include "input/parquet/plugin.hpp"

namespace tokenmill {

/// The pages of Arrow's libraries that reading touches, with a margin.
inline constexpr uint64_t kArrowLibraryMemory = 28 * kMiB;

/// Loads the Arrow plugin if it is not loaded yet. `path` is the file that needs it.
OpenParquet load_arrow_library(const std::string& path);

/// kArrowLibraryMemory once the plugin is loaded, and zero before. It is never unloaded.
uint64_t resident_arrow_memory();

}  // namespace tokenmill
