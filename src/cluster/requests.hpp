#pragma once

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <thread>

namespace tokenmill {

// MPI's default error handler ends the job, so no return value here needs checking.

inline constexpr int kTreeTag = 1;
inline constexpr int kRelayTag = 2;

/// A null request is complete, also in a job that has not started MPI.
inline bool is_complete(MPI_Request& request) {
  if (request == MPI_REQUEST_NULL) return true;
  int complete = 0;
  MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
  return complete != 0;
}

/// MPI_Wait spins, which takes a core from the ranks that are still working.
template <class IsDone>
void sleep_until(IsDone is_done) {
  using std::chrono::microseconds;
  constexpr int kTestsBetweenSleeps = 16;  // A collective advances one stage a test.
  for (microseconds pause(20);; pause = std::min(pause + pause / 4, microseconds(2000))) {
    for (int i = 0; i < kTestsBetweenSleeps; ++i) {
      if (is_done()) return;
    }
    std::this_thread::sleep_for(pause);
  }
}

inline void wait_asleep(MPI_Request& request) {
  sleep_until([&] { return is_complete(request); });
}

}  // namespace tokenmill
