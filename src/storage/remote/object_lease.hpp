#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <thread>

namespace tokenmill {

/// A Lease on S3: a small object that is only ever written conditionally.
///
/// Its holder rewrites it, with a new count, twelve times in the time that it takes to expire.
/// Another job takes over once it has stood still for that long by the other job's own clock, or at
/// once if its holder is a dead process on the same host.
class ObjectLease {
 public:
  /// Throws if another job has the lease, or if the server ignores conditional writes.
  ObjectLease(std::string url, std::string output);
  ObjectLease(const ObjectLease&) = delete;
  ObjectLease& operator=(const ObjectLease&) = delete;
  ~ObjectLease();

  /// As Lease's.
  void check() const;
  void check_afresh() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Seen {
    std::string line;
    std::string etag;
  };

  [[nodiscard]] std::optional<Seen> read(bool is_cleanup = false) const;
  /// The new ETag. Unset if the server says that the `condition` header does not hold.
  [[nodiscard]] std::optional<std::string> put(const std::string& line,
                                               const std::string& condition, bool is_cleanup) const;
  [[nodiscard]] std::string next_line();
  void acquire();
  /// Writes the next count. False if another job has written first.
  bool renew(const std::string& condition);
  void check_conditions_hold();
  void release() noexcept;

  std::string url_;
  std::string output_;
  Clock::duration expiry_;
  std::string token_;
  std::string etag_;
  uint64_t renewals_ = 0;
  std::atomic<bool> is_lost_ = false;
  std::atomic<bool> is_ending_ = false;
  std::atomic<Clock::time_point> renewed_;
  std::jthread renewer_;
};

}  // namespace tokenmill
