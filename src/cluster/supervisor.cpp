#include "cluster/supervisor.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <optional>

#include "cluster/group.hpp"
#include "core/stop.hpp"

namespace tokenmill {
namespace {

// Until the child exits, returning its wait status. The signals in `awaited` are blocked.
int relay_signals(pid_t child, const sigset_t& awaited) {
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

int supervise(const std::function<void()>& become_mpirun) {
  sigset_t awaited{};
  sigset_t before{};
  sigemptyset(&awaited);
  for (const int signal : {SIGTERM, SIGINT, SIGUSR1, SIGTSTP, SIGCHLD}) sigaddset(&awaited, signal);
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));  // If it is ignored, there is no status to get.
  ::sigprocmask(SIG_BLOCK, &awaited, &before);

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
    become_mpirun();
  }

  const int status = relay_signals(child, awaited);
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
