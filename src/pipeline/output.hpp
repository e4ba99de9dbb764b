#pragma once

#include <cstdint>
#include <optional>

#include "cluster/world.hpp"
#include "dataset/layout.hpp"
#include "pipeline/pass_options.hpp"
#include "storage/lease.hpp"

namespace tokenmill {

/// The output folder as this rank sees it, created and leased. With no shared filesystem the one
/// path is a different folder on each host.
class Output {
 public:
  Output(const World& world, OutputOptions options);

  [[nodiscard]] const OutputOptions& options() const { return options_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }

  /// The folder's number: the lowest rank that writes to it.
  [[nodiscard]] uint64_t folder() const { return folder_; }
  [[nodiscard]] uint64_t folders() const { return folders_; }
  /// The ranks that write to it. Their leader holds the lease and removes stale files.
  [[nodiscard]] const Group& ranks() const { return ranks_; }

  void check_lease() const { lease_->check(); }
  void check_lease_afresh() const { lease_->check_afresh(); }

 private:
  OutputOptions options_;
  Layout layout_;
  uint64_t folder_;
  Group ranks_;
  uint64_t folders_;
  std::optional<Lease> lease_;
};

}  // namespace tokenmill
