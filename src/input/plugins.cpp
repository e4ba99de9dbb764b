#include "input/plugins.hpp"

#include <array>
#include <atomic>

#include "core/plugin.hpp"

namespace tokenmill {
namespace {

constinit std::array<std::atomic<bool>, 2>
    is_loaded{};  // Loading is a fact about the whole process.

}  // namespace

void* load_input_plugin(InputPlugin plugin, const char* function, const std::string& need) {
  void* const found = function_in_plugin(
      plugin == InputPlugin::arrow ? TOKENMILL_PARQUET_PLUGIN : TOKENMILL_ARCHIVE_PLUGIN, function,
      need);
  is_loaded.at(static_cast<size_t>(plugin)) = true;
  return found;
}

uint64_t memory_to_load(InputPlugin plugin) {
  return is_loaded.at(static_cast<size_t>(plugin)) ? 0 : memory_of(plugin);
}

uint64_t resident_plugin_memory() {
  uint64_t bytes = 0;
  for (const InputPlugin plugin : {InputPlugin::arrow, InputPlugin::archive}) {
    bytes += memory_of(plugin) - memory_to_load(plugin);
  }
  return bytes;
}

}  // namespace tokenmill
