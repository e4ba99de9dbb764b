#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace tokenmill {

/// How many tasks mpirun, or srun with PMI, has started: zero if it does not say. Unset if no
/// launcher started this process.
std::optional<uint64_t> launcher_size();

/// Whether this is the launcher's task 0, or no task at all. It needs no MPI.
bool is_first_task();

/// Raises the soft limit on open files for a job of `ranks`. Throws if the hard limit is too low.
void raise_descriptor_limit(uint64_t ranks);

/// Throws if the launcher has started tasks that MPI does not join: each would be "rank 0 of 1"
/// and write the same files.
void check_launch(uint64_t ranks);

/// Runs this program on `ranks` local ranks under mpirun, and returns the exit status.
int run_local_ranks(uint64_t ranks, std::span<const std::string> arguments);

/// Whether a person is watching standard error. Under mpirun it is a pipe, so mpirun's counts.
bool error_stream_is_terminal();

}  // namespace tokenmill
