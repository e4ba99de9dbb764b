#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <thread>

#include "storage/file.hpp"

namespace tokenmill {

class ObjectLease;

/// Lets one job at a time write an output, and expires soon after its holder dies.
///
/// The lease is a flock. Some filesystems have no flock, and some honour it only on one host. So
/// there is also a heartbeat: a thread rewrites a file four times a second, and another job takes
/// over only after the heartbeat has stopped. They are two files, because on SMB a flock blocks
/// writes through any other descriptor. On S3 it is an ObjectLease.
class Lease {
 public:
  enum class Role : uint8_t {
    /// Acquires the lease, or throws if another job has it. A read-only folder needs none.
    holder,
    /// Another rank of the holder's job. It keeps the flock alive for as long as it may write.
    writer,
  };

  /// `path` is the lock file. `output` names what it protects, for messages.
  Lease(fs::path path, fs::path output, Role role = Role::holder);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// Throws if the lease has gone to another job, as after a long suspension.
  void check() const;

  /// The same, but reads the file instead of relying on the last heartbeat. Call it before a step
  /// that cannot be undone, and after a file error, which a takeover may have caused.
  void check_afresh() const;

 private:
  using Clock = std::chrono::steady_clock;

  void acquire();
  [[nodiscard]] bool is_overdue() const;
  void remove_files() const;
  bool renew(bool only_if_own);
  [[nodiscard]] bool is_taken(int descriptor) const;
  [[noreturn]] void throw_lost() const;

  fs::path path_;
  fs::path output_;
  std::string line_;  // The boot id, a token, a count of renewals and the holder's name.
  size_t count_at_ = 0;
  uint64_t renewals_ = 0;
  int descriptor_ = -1;  // Of the flock.
  std::atomic<bool> is_lost_ = false;
  std::atomic<bool> has_lapsed_ = false;  // The heartbeat failed for too long.
  std::atomic<Clock::time_point> renewed_;
  std::jthread renewer_;
  std::unique_ptr<ObjectLease> on_s3_;
};

}  // namespace tokenmill
