#pragma once

#include <string>
#include <vector>

namespace tokenmill {

struct ChildResult {
  /// As a shell gives it: 128 and more for a signal.
  int status = 0;
  std::string output;
  std::string errors;
};

/// Runs a program from the PATH, with no shell, and waits for it. A stop request ends the child,
/// and throws Stopped. The child does not outlive this process.
ChildResult run_child(std::vector<std::string> words);

}  // namespace tokenmill
