#pragma once

#include <chrono>

#include "cluster/world.hpp"
#include "report/console.hpp"

namespace tokenmill {

/// What a command runs in: the ranks, the console and the clock.
struct Context {
  const World& world;
  Console& console;
  std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();

  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  }
};

}  // namespace tokenmill
