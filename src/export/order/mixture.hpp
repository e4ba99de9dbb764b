#pragma once

#include <cstdint>
#include <vector>

#include "export/order/side_filter.hpp"

namespace tokenmill {

/// A mix by tokens, as docs/format.md defines it. Each source gives some whole epochs and then a
/// sample of its documents, and is spread evenly over all slots.
class Mixture {
 public:
  static constexpr uint64_t kSlots = uint64_t{1} << 62U;

  /// All ranks call it. It reads the documents' lengths a few times.
  Mixture(const World& world, const ExportOptions& options, const ExportSources& sources,
          const SideFilter& side, MemoryBudget& budget);

  /// Appends a slot for each time that the document is in the mix. It must be on the chosen side.
  void add_slots(size_t source, uint64_t document, std::vector<uint64_t>& slots) const;

  /// The tokens that a source should give.
  [[nodiscard]] uint64_t target(size_t source) const { return draws_[source].target; }

 private:
  struct Draw {
    /// The partial epoch has the documents in the first `sampled` places of this order.
    Permutation sample;
    uint64_t sampled = 0;
    uint64_t epochs = 0;  // Whole ones.
    uint64_t target = 0;
  };

  std::vector<uint64_t> set_targets(const std::vector<uint64_t>& available);

  const ExportOptions& options_;
  const ExportSources& sources_;
  std::vector<Draw> draws_;
};

}  // namespace tokenmill
