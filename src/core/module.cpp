#include "tokenmill/core/module.hpp"

#include <dlfcn.h>

#include "tokenmill/core/error.hpp"
#include "tokenmill/core/file.hpp"

namespace tokenmill {
namespace {

fs::path find_module(const fs::path& built) {
  std::error_code ignored;
  const fs::path program = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const fs::path& folder : {program, program / "../lib/tokenmill"}) {
    if (fs::exists(folder / built.filename(), ignored)) return folder / built.filename();
  }
  return built;
}

}  // namespace

void* function_in_module(std::string_view built, const char* name, std::string_view need) {
  if (built.empty()) {
    throw Error("{}, and this build has no module for that; build with scripts/build.sh", need);
  }
  void* const handle = ::dlopen(find_module(built).c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* const function = handle != nullptr ? ::dlsym(handle, name) : nullptr;
  if (function == nullptr) {
    throw Error("{}, and the module for that does not load ({}); build again with scripts/build.sh",
                need, ::dlerror());
  }
  return function;
}

}  // namespace tokenmill
