#pragma once

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <thread>

namespace tokenmill {

// MPI's default error handler ends the job, so no return value here needs checking.

inline bool is_complete(MPI_Request& request) {
  int complete = 0;
  MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
  return complete != 0;
}

/// MPI_Wait spins, which takes a core from the ranks that are still working.
inline void wait_asleep(MPI_Request& request) {
  using std::chrono::microseconds;
  constexpr int kTestsBetweenSleeps = 16;  // A collective advances one stage a test.
  for (microseconds pause(20);; pause = std::min(pause + pause / 4, microseconds(2000))) {
    for (int i = 0; i < kTestsBetweenSleeps; ++i) {
      if (is_complete(request)) return;
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace tokenmill
