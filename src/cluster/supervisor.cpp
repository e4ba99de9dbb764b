#include "cluster/supervisor.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <system_error>

#include "cluster/group.hpp"
#include "cluster/signals.hpp"
#include "cluster/stream_relay.hpp"
#include "core/stop.hpp"

namespace tokenmill {
namespace {

// Notices that a rank has ended while mpirun has not, which Open MPI sometimes fails to handle.
class RankWatch {
 public:
  RankWatch(pid_t mpirun, uint64_t ranks) : mpirun_(mpirun), ranks_(ranks) {}

  // Call it every tick. Ranks leave together, so one that is missing for ten seconds was lost.
  bool is_hung() {
    constexpr int kTicksBetweenLooks = 5;
    constexpr int kLooks = 20;
    if (++ticks_ % kTicksBetweenLooks != 0) return false;
    const uint64_t alive = std::min(ranks_, count_alive());
    most_ = std::max(most_, alive);
    looks_ = alive < most_ ? looks_ + 1 : 0;
    return looks_ >= kLooks;
  }

 private:
  [[nodiscard]] uint64_t count_alive() const {
    uint64_t alive = 0;
    std::error_code ignored;
    for (const auto& thread :
         std::filesystem::directory_iterator(fmt::format("/proc/{}/task", mpirun_), ignored)) {
      std::ifstream children(thread.path() / "children");
      // A zombie has no program any more.
      for (pid_t pid = 0; children >> pid;)
        alive += std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), ignored).empty()
                     ? 0
                     : 1;
    }
    return alive;
  }

  pid_t mpirun_;
  uint64_t ranks_;
  uint64_t most_ = 0;
  uint64_t ticks_ = 0;
  int looks_ = 0;
};

// Until the child exits, returning its wait status. The signals in `awaited` are blocked.
int relay_signals(pid_t child, uint64_t ranks, const sigset_t& awaited) {
  RankWatch watch(child, ranks);
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kPatience(1800);
  constexpr timespec kTick{0, 100'000'000};

  std::optional<Clock::time_point> deadline;
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    if (is_stop_requested()) {
      if (!deadline) deadline = Clock::now() + kPatience;
      // Again and again, since mpirun drops a signal that comes before it has started the ranks.
      ::kill(child, Clock::now() < *deadline ? SIGUSR1 : SIGKILL);
    }
    if (watch.is_hung()) {
      ::kill(child, SIGKILL);
      ::waitpid(child, nullptr, 0);
      throw Error("a rank has ended, and mpirun hangs; run the same command again to finish");
    }
    const int signal = ::sigtimedwait(&awaited, nullptr, &kTick);
    if (signal == SIGTSTP) {
      ::kill(child, SIGTSTP);
      static_cast<void>(::raise(SIGSTOP));
      ::kill(child, SIGCONT);
    } else if (signal > 0 && signal != SIGCHLD) {
      request_stop();
    }
  }
  return status;
}

}  // namespace

int supervise(uint64_t ranks, const std::function<void()>& become_mpirun) {
  sigset_t awaited{};
  sigset_t before{};
  sigemptyset(&awaited);
  for (const int signal : {SIGTERM, SIGINT, SIGUSR1, SIGTSTP, SIGCHLD}) sigaddset(&awaited, signal);
  if (!is_ignored(SIGHUP)) sigaddset(&awaited, SIGHUP);
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));  // If it is ignored, there is no status to get.
  ::sigprocmask(SIG_BLOCK, &awaited, &before);

  std::array relays{StreamRelay(STDOUT_FILENO), StreamRelay(STDERR_FILENO)};
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw Error("cannot start mpirun: {}; leave out -j", std::strerror(errno));
  if (child == 0) {
    ::setpgid(0, 0);  // Ctrl-C goes to a whole process group.
    // SIGUSR1 would kill mpirun before it has set its handler, and after it has taken that away.
    for (const int signal : {SIGTTOU, SIGUSR1}) static_cast<void>(std::signal(signal, SIG_IGN));
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(static_cast<int>(ExitStatus::stopped));
    ::sigprocmask(SIG_SETMASK, &before, nullptr);
    for (const StreamRelay& relay : relays) relay.connect();
    become_mpirun();
  }
  for (StreamRelay& relay : relays) relay.start();

  const int status = relay_signals(child, ranks, awaited);
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  if (code == 0 || code == static_cast<int>(ExitStatus::stopped)) return code;
  throw_if_stop_requested();
  if (code > 128) {
    throw Error("a rank or mpirun was ended ({}); run the same command again to finish",
                ::strsignal(code - 128));
  }
  return code;
}

}  // namespace tokenmill
