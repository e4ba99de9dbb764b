#include "input/parquet/arrow_library.hpp"

#include <atomic>

#include "core/plugin.hpp"

namespace tokenmill {
namespace {

constinit std::atomic<bool> has_loaded_arrow = false;  // Loading is a fact about the whole process.

}  // namespace

OpenParquet load_arrow_library(const std::string& path) {
  static void* const open =
      function_in_plugin(TOKENMILL_PARQUET_PLUGIN, "tokenmill_open_parquet", path + " is Parquet");
  has_loaded_arrow = true;
  return reinterpret_cast<OpenParquet>(open);
}

uint64_t resident_arrow_memory() { return has_loaded_arrow ? kArrowLibraryMemory : 0; }

}  // namespace tokenmill
