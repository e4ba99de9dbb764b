#pragma once

#include <cstdint>
#include <functional>

namespace tokenmill {

/// Runs `become_mpirun` in a child, and returns its exit status. On SIGTERM or SIGINT mpirun kills
/// its ranks, so the child is kept from those and is sent SIGUSR1, which it passes on. Throws
/// Stopped if a stop came while the ranks could not answer it themselves.
int supervise(uint64_t ranks, const std::function<void()>& become_mpirun);

}  // namespace tokenmill
