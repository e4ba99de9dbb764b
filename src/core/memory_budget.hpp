#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>

#include "core/numbers.hpp"

namespace tokenmill {

/// This process's resident memory, now and at its highest.
uint64_t resident_memory();
uint64_t peak_resident_memory();

/// The lesser of 1 GiB and 80% of one rank's share of its cgroup, its Slurm grant or the host.
/// `root` is where /proc and /sys are found.
uint64_t default_memory_limit(uint64_t ranks_on_host, const std::filesystem::path& root = "/");

/// A ledger of one rank's resident memory. Fixed costs are charged before they are incurred; what
/// is spare is handed out as shares, and nothing may grow past its share.
class MemoryBudget {
 public:
  explicit MemoryBudget(uint64_t limit) : limit_(limit) {}

  [[nodiscard]] uint64_t limit() const { return limit_; }
  [[nodiscard]] uint64_t charged() const { return charged_; }
  [[nodiscard]] uint64_t spare() const { return saturating_sub(limit_, charged_); }

  void charge(uint64_t bytes) { charged_ += bytes; }
  void refund(uint64_t bytes) { charged_ -= bytes; }

  /// Charges an eighth of the limit, up to `most`, and returns that. A limit that a refusal names
  /// allows for its own larger eighth.
  uint64_t charge_an_eighth(uint64_t most) {
    most_of_eighth_ = most;
    charge(std::min(limit_ / 8, most));
    return std::min(limit_ / 8, most);
  }

  /// From now on, every limit that a refusal names leaves at least this much spare.
  void advise_spare(uint64_t bytes) { advised_spare_ = bytes; }
  [[nodiscard]] uint64_t advised_spare() const { return advised_spare_; }

  /// Throws, naming the least limit that would do, if the charges pass the limit.
  void check(std::string_view subject = "this job") const;

  /// Throws "SUBJECT does not fit in ...", naming a limit that would leave `wanted_spare` spare.
  [[noreturn]] void refuse(std::string_view subject, uint64_t wanted_spare) const;

 private:
  uint64_t limit_;
  uint64_t charged_ = 0;
  uint64_t advised_spare_ = 0;
  uint64_t most_of_eighth_ = 0;
};

}  // namespace tokenmill
