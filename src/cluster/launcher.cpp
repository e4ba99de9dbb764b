#include "cluster/launcher.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <vector>

#include "cluster/session_folder.hpp"
#include "cluster/supervisor.hpp"
#include "core/error.hpp"
#include "core/numbers.hpp"
#include "core/plugin.hpp"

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

// Where Open MPI 4 and 5 put their session files and shared memory.
constexpr std::array kSessionSettings{"OMPI_MCA_orte_tmpdir_base", "PRTE_MCA_prte_tmpdir_base",
                                      "OMPI_MCA_btl_vader_backing_directory",
                                      "OMPI_MCA_btl_sm_backing_directory"};

std::optional<uint64_t> count_in(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : parse_count(value);
}

// mpirun does not start among the variables that another launcher has set for its task.
void forget_launcher() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const auto is_prefix = [&](const char* prefix) { return variable.starts_with(prefix); };
    const bool is_users = is_prefix("OMPI_MCA_") && !is_prefix("OMPI_MCA_orte_") &&
                          !is_prefix("OMPI_MCA_ess") && !is_prefix("OMPI_MCA_pmix");
    if (!is_users && (is_prefix("OMPI_") || is_prefix("PMI_") || is_prefix("PMIX_"))) {
      names.emplace_back(variable.substr(0, variable.find('=')));
    }
  }
  for (const std::string& name : names) ::unsetenv(name.c_str());
}

// A shell turns <(command) into such a path. The ranks do not inherit the descriptor.
void refuse_own_descriptors(std::span<const std::string> arguments) {
  for (std::string_view path : arguments) {
    if (path.starts_with('@')) path.remove_prefix(1);
    if (path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/") ||
        path == "/dev/stdin") {
      throw Error("{} is a pipe or a stream, which the ranks of -j cannot share; save it to a file",
                  path);
    }
  }
}

}  // namespace

std::optional<uint64_t> launcher_size() {
  if (const auto size = count_in("OMPI_COMM_WORLD_SIZE")) return size;
  if (!is_set("PMIX_RANK") && !is_set("PMI_RANK")) return {};
  return count_in("PMI_SIZE").value_or(count_in("SLURM_STEP_NUM_TASKS").value_or(0));
}

bool is_first_task() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
    if (const auto rank = count_in(name)) return rank == 0;
  }
  return true;
}

// Over TCP, a rank of curate or of a shuffle keeps a socket for each other rank. Open MPI and our
// own files need some more.
void raise_descriptor_limit(uint64_t ranks) {
  constexpr uint64_t kOthers = 32;
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  const uint64_t needed = ranks + kOthers;
  if (limit.rlim_max < needed) {
    throw Error(
        "{} ranks need {} open files, and the hard limit is {}; raise it (ulimit -Hn), or use "
        "fewer ranks",
        ranks, needed, limit.rlim_max);
  }
  // A limit of millions makes some libraries slow, so it is raised only as far as mpirun needs.
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 6 * ranks + 1024));
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void check_launch(uint64_t ranks) {
  const std::optional<uint64_t> started = launcher_size();
  const uint64_t tasks = count_in("SLURM_STEP_NUM_TASKS").value_or(1);
  // Under mpirun, the step's tasks are its daemons.
  if (ranks == 1 && tasks > 1 && !is_set("OMPI_COMM_WORLD_SIZE")) {
    throw Error("srun started {} tasks that MPI does not join; use srun --mpi=pmix, or mpirun",
                tasks);
  }
  if (started > 0 && started != ranks) {
    throw Error(
        "the launcher started {} tasks, and MPI joins {}; use Open MPI's mpirun, or srun "
        "--mpi=pmix",
        *started, ranks);
  }
}

int run_local_ranks(uint64_t ranks, std::span<const std::string> arguments) {
  refuse_own_descriptors(arguments);
  raise_descriptor_limit(ranks);
  if (launcher_size()) forget_launcher();
  for (const auto& [name, value] : kLocalSettings) ::setenv(name, value, 0);
  const SessionFolder session(ranks);
  for (const char* name : kSessionSettings) {
    if (!session.path().empty()) ::setenv(name, session.path().c_str(), 0);
  }

  std::vector<std::string> words{program_folder() / TOKENMILL_MPIRUN,  // Relative only in a wheel.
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
  return supervise(ranks, [&] {
    ::execv(pointers[0], pointers.data());  // That of the MPI which this was built with.
    ::execvp("mpirun", pointers.data());
    throw Error("-j needs mpirun, which is not on the PATH; install Open MPI, or leave out -j");
  });
}

bool error_stream_is_terminal() {
  if (is_set("TOKENMILL_PROGRESS_BAR")) return true;
  const char* terminal = std::getenv("TERM");
  if (terminal != nullptr && std::string_view(terminal) == "dumb") return false;
  if (::isatty(STDERR_FILENO) != 0) return true;
  if (!is_set("OMPI_COMM_WORLD_SIZE")) return false;
  std::error_code ignored;
  const std::string stream = fs::read_symlink(fmt::format("/proc/{}/fd/2", ::getppid()), ignored);
  return stream.starts_with("/dev/pts/") || stream.starts_with("/dev/tty");
}

}  // namespace tokenmill
