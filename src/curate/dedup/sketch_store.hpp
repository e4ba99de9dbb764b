#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "curate/curation_job.hpp"
#include "curate/dedup/minhash.hpp"

namespace tokenmill {

/// Some consecutive words of what describes a unit.
struct SketchSection {
  size_t first = 0;
  size_t words = 1;
};

/// The 64-bit words that describe a unit: two of its exact hash, the bands of its sketch if near
/// duplicates are sought, its priority if there is --prefer, and then the sketch again. Each word
/// is a section of its own, so that a round reads one key for all units. The second sketch is one
/// section, so that verifying a pair takes one read and not fourteen.
struct SketchColumns {
  static constexpr size_t kFirstBand = 2;

  static SketchColumns of(const CurateOptions& options, const Sources& sources);

  [[nodiscard]] size_t first_priority() const { return kFirstBand + bands; }
  [[nodiscard]] SketchSection whole_sketch() const {
    return {first_priority() + priorities, bands};
  }
  [[nodiscard]] size_t count() const { return whole_sketch().first + bands; }

  size_t bands = 0;
  size_t priorities = 0;
};

/// This rank's sketches, in a checkpoint for each shard. A file is a series of tiles, and a tile
/// has the sections of kTileUnits units one after another.
class SketchStore {
 public:
  static constexpr uint64_t kTileUnits = 8192;

  /// Makes the files that are not there yet. All ranks call it.
  explicit SketchStore(const CurationJob& job);

  [[nodiscard]] const SketchColumns& columns() const { return columns_; }

  /// Reads a section from the shard's unit `first` on. The units must lie in one tile.
  void read(const SourceShard& shard, SketchSection section, uint64_t first,
            std::span<uint64_t> values);

  /// Writes the section for each of this rank's `units`, which must be sorted.
  void gather(std::span<const uint64_t> units, SketchSection section, std::span<uint64_t> rows);

 private:
  [[nodiscard]] fs::path path_of(const SourceShard& shard) const;

  const CurationJob& job_;
  SketchColumns columns_;
  const SourceShard* open_shard_ = nullptr;
  std::optional<File> open_file_;
  std::vector<uint64_t> run_;
};

}  // namespace tokenmill
