#include "cluster/launcher.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "cluster/supervisor.hpp"
#include "core/error.hpp"
#include "core/numbers.hpp"

namespace tokenmill {
namespace {

namespace fs = std::filesystem;

bool is_set(const char* name) { return std::getenv(name) != nullptr; }

// As variables, so that the user's own settings win and each version ignores those it lacks.
constexpr std::array<std::array<const char*, 2>, 11> kLocalSettings{{
    {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
    // Shared memory only: it starts sooner, and needs no network.
    {"OMPI_MCA_pml", "ob1"},
    {"OMPI_MCA_btl", "self,vader"},
    {"OMPI_MCA_oob_tcp_if_include", "lo"},
    // Containers often forbid single-copy transfers.
    {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"},
    // Local ranks need no ssh, and must not be sent to a Slurm allocation's other nodes.
    {"OMPI_MCA_plm", "isolated"},
    {"OMPI_MCA_ras", "^slurm"},
    // When a rank fails, mpirun would wait a second before each signal to the others.
    {"OMPI_MCA_odls_base_sigkill_timeout", "0"},
    // The job says what went wrong; mpirun need not add a page about the exit status.
    {"OMPI_MCA_orte_execute_quiet", "1"},
    {"PRTE_MCA_prte_execute_quiet", "1"},
}};

}  // namespace

bool is_under_launcher() {
  return is_set("OMPI_COMM_WORLD_SIZE") || is_set("PMIX_RANK") || is_set("PMI_RANK");
}

void check_launch(uint64_t ranks) {
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  if (ranks > 1 || tasks == nullptr || parse_count(tasks).value_or(1) <= 1) return;
  if (is_set("OMPI_COMM_WORLD_SIZE")) return;  // mpirun, whose daemons are the step's tasks.
  throw Error("srun started {} tasks that MPI does not join; use srun --mpi=pmix, or mpirun",
              tasks);
}

int run_local_ranks(uint64_t ranks, std::span<const std::string> arguments) {
  for (const auto& [name, value] : kLocalSettings) ::setenv(name, value, 0);
  // Open MPI's session files stay off the disk.
  if (::access("/dev/shm", W_OK) == 0) {
    ::setenv("OMPI_MCA_orte_tmpdir_base", "/dev/shm", 0);
    ::setenv("PRTE_MCA_prte_tmpdir_base", "/dev/shm", 0);
  }

  std::vector<std::string> words{TOKENMILL_MPIRUN,
                                 "--oversubscribe",
                                 "--stdin",
                                 "none",
                                 "--bind-to",
                                 "none",
                                 "-n",
                                 std::to_string(ranks),
                                 fs::read_symlink("/proc/self/exe").string()};
  for (const std::string& argument : arguments) {
    // A lone colon would start mpirun's next program. It is a flag's value or a file's name.
    if (argument != ":") {
      words.push_back(argument);
    } else if (words.back().starts_with("--") && words.back().find('=') == std::string::npos) {
      words.back() += "=:";
    } else {
      words.emplace_back("./:");
    }
  }
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return supervise([&] {
    ::execv(pointers[0], pointers.data());  // That of the MPI which this was built with.
    ::execvp("mpirun", pointers.data());
    throw Error("-j needs mpirun, which is not on the PATH; install Open MPI, or leave out -j");
  });
}

bool error_stream_is_terminal() {
  const char* terminal = std::getenv("TERM");
  if (terminal != nullptr && std::string_view(terminal) == "dumb") return false;
  if (::isatty(STDERR_FILENO) != 0) return true;
  if (!is_set("OMPI_COMM_WORLD_SIZE")) return false;
  std::error_code ignored;
  const std::string stream = fs::read_symlink(fmt::format("/proc/{}/fd/2", ::getppid()), ignored);
  return stream.starts_with("/dev/pts/") || stream.starts_with("/dev/tty");
}

}  // namespace tokenmill
