#include "core/plugin.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "core/error.hpp"

namespace tokenmill {
namespace {

namespace fs = std::filesystem;

// No folder is compiled in, so an installed program never loads code from where it was built. A
// name that is in neither place is left to the dynamic loader's own search.
fs::path find_plugin(const fs::path& name) {
  std::error_code ignored;
  const fs::path program = program_folder();
  for (const fs::path& folder : {program, program / "../lib/tokenmill"}) {
    if (fs::exists(folder / name, ignored)) return folder / name;
  }
  return name;
}

}  // namespace

fs::path program_folder() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path();
}

void* function_in_plugin(std::string_view built, const char* name, std::string_view need) {
  if (built.empty()) {
    throw Error("{}, and this build has no module for that; build with scripts/build.sh", need);
  }
  void* const handle = ::dlopen(find_plugin(built).c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* const function = handle != nullptr ? ::dlsym(handle, name) : nullptr;
  if (function == nullptr) {
    throw Error("{}, and the module for that does not load ({}); install or build tokenmill again",
                need, ::dlerror());
  }
  return function;
}

}  // namespace tokenmill
