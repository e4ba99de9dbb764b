#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace tokenmill {

/// Whether mpirun, or srun with PMI, started this process.
bool is_under_launcher();

/// Throws if srun has started several tasks that MPI does not join: each would be "rank 0 of 1"
/// and write the same files.
void check_launch(uint64_t ranks);

/// Runs this program on `ranks` local ranks under mpirun, and returns the exit status.
int run_local_ranks(uint64_t ranks, std::span<const std::string> arguments);

/// Whether a person is watching standard error. Under mpirun it is a pipe, so mpirun's counts.
bool error_stream_is_terminal();

}  // namespace tokenmill
