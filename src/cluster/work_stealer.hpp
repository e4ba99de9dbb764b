#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "cluster/world.hpp"
#include "core/position.hpp"

namespace tokenmill {

/// What a rank does alone, as a WorkStealer sees it.
class Worker {
 public:
  virtual ~Worker() = default;

  /// Must call WorkStealer::poll every few milliseconds. The others are called from there.
  virtual void work(ByteRange range) = 0;
  [[nodiscard]] virtual uint64_t bytes_done() const = 0;
  /// How much sooner it would end after `give_away`. Zero if that is not worth a message.
  [[nodiscard]] virtual double spare_seconds() const = 0;
  /// Gives up the end of its range, which may be empty.
  virtual ByteRange give_away() = 0;
};

/// Work stealing: moves work from the slowest ranks to idle ones. Its messages also sum the
/// progress and spread a failure or a stop. They are non-blocking, so no worker ever waits for
/// another.
class WorkStealer {
 public:
  /// On the leader, `show` is given the bytes that all ranks have done, many times a second.
  WorkStealer(const World& world, std::function<void(uint64_t)> show);
  WorkStealer(const WorkStealer&) = delete;
  WorkStealer& operator=(const WorkStealer&) = delete;
  ~WorkStealer();

  /// Has `worker` do `own`, and then what others give away, until all ranks have ended. Failures
  /// are shared as by World::together.
  void run(Worker& worker, ByteRange own);

  /// Throws Stopped once any rank has failed or been asked to stop.
  void poll();

 private:
  class Rounds;

  const World& world_;
  std::unique_ptr<Rounds> rounds_;
};

}  // namespace tokenmill
