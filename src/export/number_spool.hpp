#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "cluster/world.hpp"
#include "storage/file.hpp"

namespace tokenmill {

/// A list of any length on each rank, which waits in the scratch folder until the leader takes it.
class NumberSpool {
 public:
  void add(uint64_t number);

  /// Gives `take` on the leader the numbers of all ranks, in order. All ranks call it.
  void gather(const World& world, const std::function<void(uint64_t)>& take);

 private:
  std::optional<File> file_;
  uint64_t blocks_ = 0;  // In the file.
  std::vector<uint64_t> held_;
};

}  // namespace tokenmill
