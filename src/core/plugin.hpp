#pragma once

#include <filesystem>
#include <string_view>

namespace tokenmill {

/// Where the running program lies.
std::filesystem::path program_folder();

/// A function of a plugin: a library that is loaded only when it is needed, and then stays. It is
/// looked for beside the program, where it is installed, and then at `built`. If it does not load,
/// throws "NEED, and the module for that ...".
void* function_in_plugin(std::string_view built, const char* name, std::string_view need);

}  // namespace tokenmill
