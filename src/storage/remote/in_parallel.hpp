#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <vector>

namespace tokenmill {

/// How many requests of one kind a rank has under way.
inline constexpr uint64_t kMaxRequests = 8;

/// Calls `request` with each number below `count`, on several threads, since each mostly waits.
/// After one has thrown, no more are started.
inline void in_parallel(uint64_t count, const std::function<void(uint64_t)>& request,
                        uint64_t threads = kMaxRequests) {
  std::atomic<uint64_t> next = 0;
  const auto work = [&] {
    try {
      for (uint64_t number = 0; (number = next++) < count;) request(number);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min(count, threads)) {
    workers.push_back(std::async(std::launch::async, work));
  }
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace tokenmill
