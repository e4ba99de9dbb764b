#pragma once

#include <cstdint>
#include <functional>

#include "cluster/group.hpp"

namespace tokenmill {

/// All ranks of the job. Outside a launcher, or as its only task, there is one rank and no MPI.
class World : public Group {
 public:
  World();
  ~World();

  /// Whether mpirun or srun started several tasks.
  [[nodiscard]] bool launched() const { return launched_; }
  [[nodiscard]] uint64_t ranks_on_host() const { return ranks_on_host_; }
  [[nodiscard]] uint64_t hosts() const { return hosts_; }
  /// The lowest rank on this host.
  [[nodiscard]] uint64_t host() const { return host_; }

  /// Runs `step`, which must not communicate, on every rank. If any throws, all throw a
  /// SharedError with the message of the first that failed, or else of one that was stopped.
  void together(const std::function<void()>& step) const;

  /// The same, with only the leader running `step`.
  void on_leader(const std::function<void()>& step) const;

  /// Ends all ranks, for a failure that the others cannot be told of.
  void abort(ExitStatus status) const;

 private:
  bool launched_;
  uint64_t ranks_on_host_ = 1;
  uint64_t hosts_ = 1;
  uint64_t host_ = 0;
};

}  // namespace tokenmill
