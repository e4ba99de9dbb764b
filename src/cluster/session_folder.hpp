#pragma once

#include <cstdint>
#include <string>

namespace tokenmill {

/// A folder in /dev/shm for the files of a local mpirun, so that they stay off the disk. It is
/// removed at the end. After SIGKILL the next run removes it, since its flock is then free.
class SessionFolder {
 public:
  /// Throws if /dev/shm is too full for `ranks`.
  explicit SessionFolder(uint64_t ranks);
  SessionFolder(const SessionFolder&) = delete;
  SessionFolder& operator=(const SessionFolder&) = delete;
  ~SessionFolder();

  /// Empty if /dev/shm cannot be written.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace tokenmill
