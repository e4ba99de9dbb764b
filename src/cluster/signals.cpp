#include "cluster/signals.hpp"

#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "cluster/group.hpp"
#include "core/stop.hpp"

namespace tokenmill {
namespace {

// Handlers can reach nothing but globals.
constinit std::atomic<bool> stops_quietly = false;
constinit std::atomic<pid_t> first_parent = 0;

void handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(signal, &action, nullptr);
}

// The rank that speaks goes first, since a launcher ends all ranks when one exits.
void begin_stop(int /*signal*/) {
  if (!request_stop()) return;
  const itimerval patience{{}, {1, stops_quietly ? 700'000 : 500'000}};
  ::setitimer(ITIMER_REAL, &patience, nullptr);
}

void force_stop(int /*signal*/) {
  const auto piece = [](const char* text) {
    return iovec{const_cast<char*>(text), std::strlen(text)};
  };
  const std::array line{piece("tokenmill: "), piece(Stopped::kMessage), piece("\n")};
  if (!stops_quietly) {
    [[maybe_unused]] const ssize_t written = ::writev(STDERR_FILENO, line.data(), line.size());
  }
  ::_exit(static_cast<int>(ExitStatus::stopped));
}

// The kernel also sends the signal when only the thread that forked us has ended.
void leave_if_orphaned(int /*signal*/) {
  if (::getppid() != first_parent) ::_exit(static_cast<int>(ExitStatus::stopped));
}

}  // namespace

bool is_ignored(int signal) {
  struct sigaction action {};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

void stop_on_signals() {
  handle(SIGALRM, force_stop);
  for (const int signal : {SIGTERM, SIGINT, SIGUSR1}) handle(signal, begin_stop);
  if (!is_ignored(SIGHUP)) handle(SIGHUP, begin_stop);  // As nohup has it.
  // The write then fails, and the writer decides what that means.
  for (const int signal : {SIGXFSZ, SIGPIPE}) handle(signal, SIG_IGN);
}

void stop_quietly() { stops_quietly = true; }

void call_off_forced_stop() { handle(SIGALRM, SIG_IGN); }

void die_with_parent() {
  first_parent = ::getppid();
  handle(SIGRTMIN, leave_if_orphaned);
  ::prctl(PR_SET_PDEATHSIG, SIGRTMIN);
}

}  // namespace tokenmill
