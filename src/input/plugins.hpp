#pragma once

#include <cstdint>
#include <string>

#include "core/numbers.hpp"

namespace tokenmill {

/// A library that reads some formats. It is loaded when the first such file is met, and then stays.
enum class InputPlugin : uint8_t { arrow, archive };

/// The pages of its libraries that reading touches, with a margin.
constexpr uint64_t memory_of(InputPlugin plugin) {
  return plugin == InputPlugin::arrow ? 28 * kMiB : 10 * kMiB;
}

/// A function of the plugin. `need` says which file needs it, as in "a.zip is an archive".
void* load_input_plugin(InputPlugin plugin, const char* function, const std::string& need);

/// The memory of the plugins that are loaded.
uint64_t resident_plugin_memory();

/// What loading this plugin would add to that.
uint64_t memory_to_load(InputPlugin plugin);

}  // namespace tokenmill
