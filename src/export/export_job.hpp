#pragma once

#include <cstdint>
#include <optional>

#include "cluster/world.hpp"
#include "dataset/token_stream.hpp"
#include "export/export_options.hpp"

namespace tokenmill {

/// What every rank knows before it exports anything. Making it writes nothing.
struct ExportJob {
  ExportJob(const World& all_ranks, const ExportOptions& given);

  /// Throws if a shard is damaged, or has more in it than the export can hold. The ranks read the
  /// whole dataset between them.
  void check_shards() const;

  /// One of `count` equal ranges of the selection.
  [[nodiscard]] SlotRange piece(uint64_t number, uint64_t count) const;

  /// Throws unless this rank sees `path`, which the leader has made under a name with `token`.
  void check_shared(const fs::path& path) const;

  const World& world;
  const ExportOptions& options;
  Layout layout;
  Index index;
  std::optional<Selection> selection;
  /// For a TokenStream.
  uint64_t memory = 0;
  /// The same on all ranks. It tells this run's unfinished files from those of any other run.
  uint64_t token = 0;
};

}  // namespace tokenmill
