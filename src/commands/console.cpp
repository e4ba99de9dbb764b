#include "commands/console.hpp"

#include <cerrno>
#include <cstdio>

#include "core/utf8.hpp"
#include "storage/file.hpp"

namespace tokenmill {

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size() || std::fflush(stdout) != 0) {
    throw_file_error("write to", "standard output", errno);
  }
}

void print_message(std::string_view message) {
  print_progress("tokenmill: " + printable(message) + '\n');
}

// A log that cannot be written is no reason to stop the job.
void print_progress(std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

}  // namespace tokenmill
