#pragma once

#include <cstdint>
#include <optional>

#include "checkpoint/output_lock.hpp"
#include "cluster/world.hpp"

namespace tokenmill {

/// The output folder as this rank sees it, made and locked. With no shared filesystem the one path
/// is a different folder on each host.
class Output {
 public:
  Output(const World& world, const Layout& layout);

  /// The folder's number: the lowest rank that writes to it.
  [[nodiscard]] uint64_t folder() const { return folder_; }
  [[nodiscard]] uint64_t folders() const { return folders_; }
  /// The ranks that write to it. Their leader keeps it in order.
  [[nodiscard]] const Group& ranks() const { return ranks_; }

  void check_lock() const { lock_->check(); }
  void check_lock_afresh() const { lock_->check_afresh(); }

 private:
  uint64_t folder_;
  Group ranks_;
  uint64_t folders_;
  std::optional<OutputLock> lock_;
};

}  // namespace tokenmill
