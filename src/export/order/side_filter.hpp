#pragma once

#include <cstdint>
#include <vector>

#include "dataset/permutation.hpp"
#include "export/export_sources.hpp"

namespace tokenmill {

/// Which documents are on the side that --split names. docs/format.md defines both rules. Each
/// source is split alone, so it has the same sides in every mix.
class SideFilter {
 public:
  /// All ranks call it. A split by content reads all ids, and takes a bit for each document.
  SideFilter(const Context& context, const ExportOptions& options, const ExportSources& sources,
             MemoryBudget& budget);

  [[nodiscard]] bool holds(size_t source, uint64_t document) const;
  /// How many of a source's documents it holds.
  [[nodiscard]] uint64_t count(size_t source) const { return counts_[source]; }

 private:
  void hash_documents(const Context& context);

  const ExportOptions& options_;
  const ExportSources& sources_;
  std::vector<uint64_t> counts_;
  // By position, for each source: validation has the first `held_out_` places of the order.
  std::vector<Permutation> orders_;
  std::vector<uint64_t> held_out_;
  std::vector<uint64_t> bits_;  // By content.
};

}  // namespace tokenmill
