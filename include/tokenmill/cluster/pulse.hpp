#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "tokenmill/cluster/world.hpp"

namespace tokenmill {

/// Keeps ranks in touch while each works alone: it sums their progress, and spreads the news that
/// one has failed. It is a chain of non-blocking sums, so no worker ever waits for another.
class Pulse {
 public:
  /// `show` is given the bytes that all ranks have done, a few times a second.
  Pulse(const World& world, std::function<void(uint64_t)> show);
  Pulse(const Pulse&) = delete;
  Pulse& operator=(const Pulse&) = delete;
  ~Pulse();

  /// Runs `work`, which calls `beat` often, and returns when it has ended on every rank. Failures
  /// are shared as by World::together.
  void run(const std::function<void()>& work);

  /// Reports this rank's bytes so far. False once another rank has failed: `work` should return.
  bool beat(uint64_t bytes_done);

 private:
  class Rounds;
  const World& world_;
  std::unique_ptr<Rounds> rounds_;
};

}  // namespace tokenmill
