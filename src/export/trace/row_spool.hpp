#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "cluster/world.hpp"
#include "export/trace/manifest.hpp"
#include "storage/file.hpp"

namespace tokenmill {

/// A list of any length on each rank, which waits in the scratch folder until the leader takes it.
class RowSpool {
 public:
  void add(const SourceRow& row);

  /// Gives `take` on the leader the rows of all ranks, in order. All ranks call it.
  void gather(const World& world, const std::function<void(const SourceRow&)>& take);

 private:
  std::optional<File> file_;
  uint64_t blocks_ = 0;  // In the file.
  std::vector<SourceRow> held_;
};

}  // namespace tokenmill
