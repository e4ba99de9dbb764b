// Preloaded into Open MPI by the SageMaker entry point. The containers of a job can all have the
// same host name, and Open MPI then takes ranks on different hosts for neighbours and hangs.

#include <sys/utsname.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>

extern "C" int gethostname(char* name, size_t size) noexcept {
  utsname real{};
  const char* given = std::getenv("TOKENMILL_HOST_NAME");
  if (given == nullptr && ::uname(&real) != 0) return -1;
  return std::snprintf(name, size, "%s", given != nullptr ? given : real.nodename) < 0 ? -1 : 0;
}
