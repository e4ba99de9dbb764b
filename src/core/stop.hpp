#pragma once

// A request to stop comes from a signal, so it belongs to the whole process.

#include <exception>

namespace tokenmill {

/// Unwinds work that is asked to stop. It is no Error, since nothing is wrong with any file.
struct Stopped : std::exception {
  static constexpr const char* kMessage = "stopped early; run the same command again to finish";
  [[nodiscard]] const char* what() const noexcept override { return kMessage; }
};

/// Safe in a signal handler. False if it was requested before.
bool request_stop();
bool is_stop_requested();

/// Every read of a file or a folder calls this, so no long step needs to.
void throw_if_stop_requested();

}  // namespace tokenmill
