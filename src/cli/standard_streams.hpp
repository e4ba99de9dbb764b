#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string_view>

#include "cluster/launcher.hpp"
#include "core/utf8.hpp"
#include "report/console.hpp"
#include "storage/file.hpp"

namespace tokenmill {

/// The program's console: messages and progress go to standard error.
class StandardStreams final : public Console {
 public:
  /// Opens /dev/null for a stream that is closed. Otherwise the next file would get its descriptor,
  /// and with it the messages.
  StandardStreams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
    }
  }

  void message(std::string_view text) override { progress("tokenmill: " + printable(text) + '\n'); }

  /// A log that cannot be written is no reason to stop the job.
  void progress(std::string_view text) override {
    static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
  }

  [[nodiscard]] bool is_terminal() const override { return error_stream_is_terminal(); }

  /// Writes a command's result to standard output. Throws if it cannot, unless the reader has left.
  static void print_result(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size() ||
        std::fflush(stdout) != 0) {
      if (errno != EPIPE) throw_file_error("write to", "standard output", errno);
    }
  }
};

}  // namespace tokenmill
