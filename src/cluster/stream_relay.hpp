#pragma once

#include <array>
#include <thread>

namespace tokenmill {

/// Stands between mpirun and a standard stream that is a pipe or a socket. mpirun ends the job if
/// the reader goes away, as `head` does; the relay discards the text instead.
class StreamRelay {
 public:
  explicit StreamRelay(int stream);
  StreamRelay(const StreamRelay&) = delete;
  StreamRelay& operator=(const StreamRelay&) = delete;
  /// Passes on the rest. The child must have ended.
  ~StreamRelay();

  /// In the child after fork: redirects the stream into the relay.
  void connect() const;
  /// In the parent after fork.
  void start();

 private:
  int stream_;
  std::array<int, 2> pipe_{-1, -1};
  std::jthread copier_;
};

}  // namespace tokenmill
