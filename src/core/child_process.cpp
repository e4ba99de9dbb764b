#include "core/child_process.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <thread>

#include "core/error.hpp"
#include "core/stop.hpp"

namespace tokenmill {
namespace {

// A file and not a pipe, so the child never waits for a reader.
class Capture {
 public:
  Capture() : file_(std::tmpfile(), std::fclose) {
    if (!file_) throw IoError("cannot make a temporary file: {}", std::strerror(errno));
  }

  void replace(int stream) const { ::dup2(::fileno(file_.get()), stream); }

  [[nodiscard]] std::string text() const {
    const int descriptor = ::fileno(file_.get());
    std::string text(::lseek(descriptor, 0, SEEK_END), '\0');
    if (::pread(descriptor, text.data(), text.size(), 0) < 0) text.clear();
    return text;
  }

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
};

}  // namespace

ChildResult run_child(std::vector<std::string> words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  const std::string missing = fmt::format("cannot run {}; install it\n", words[0]);
  const Capture output;
  const Capture errors;

  const pid_t child = ::fork();
  if (child < 0) throw Error("cannot run {}: {}", words[0], std::strerror(errno));
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    output.replace(STDOUT_FILENO);
    errors.replace(STDERR_FILENO);
    ::execvp(pointers[0], pointers.data());
    [[maybe_unused]] const ssize_t put = ::write(STDERR_FILENO, missing.data(), missing.size());
    ::_exit(127);
  }
  int status = 0;
  for (bool is_told = false; ::waitpid(child, &status, WNOHANG) == 0;) {
    if (!is_told && is_stop_requested()) is_told = ::kill(child, SIGTERM) == 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  if (status != 0) throw_if_stop_requested();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output.text(),
          errors.text()};
}

}  // namespace tokenmill
