#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "dataset/layout.hpp"

namespace tokenmill {

/// Keeps other jobs out of a folder, and never outlives its holder for long.
///
/// It is a flock on a file. Some filesystems have none, and some honour one only on its own host,
/// so the file is also a lease: a thread rewrites it four times a second, and others wait until
/// it has stood still.
class OutputLock {
 public:
  enum class Role : uint8_t {
    /// Takes the lock, or throws if another job has it. A folder that is read-only needs none.
    keeper,
    /// Keeps the flock of its job's keeper alive for as long as it may write.
    writer,
  };

  OutputLock(const Layout& layout, Role role);
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;
  ~OutputLock();

  /// Throws if the lease has gone to another job, as after a long suspension.
  void check() const;

  /// The same, by a look at the file. It is for after a failure: the job that took over has removed
  /// this one's partial files, and that can show before the next renewal does.
  void check_afresh() const;

 private:
  void acquire();
  bool renew(bool only_if_own);
  [[nodiscard]] bool is_taken(int descriptor) const;
  [[noreturn]] void throw_lost() const;

  fs::path path_;
  std::string line_;  // The boot id, a token, a count of renewals and the holder's name.
  size_t count_at_ = 0;
  uint64_t renewals_ = 0;
  int descriptor_ = -1;
  std::atomic<bool> is_lost_ = false;
  std::jthread renewer_;
};

}  // namespace tokenmill
