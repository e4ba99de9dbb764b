// A unit is what stays or goes as a whole: a document, or a preference pair. The units of all
// sources are numbered in one sequence, with those of --against first.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/memory_budget.hpp"
#include "curate/curate_options.hpp"
#include "curate/words/token_texts.hpp"
#include "dataset/index.hpp"
#include "pipeline/context.hpp"

namespace tokenmill {

/// The dataset that is curated, or one of --against.
struct SourceDataset {
  Layout layout;
  Index index;
  /// The lowest rank that sees its index.h5.
  uint64_t index_rank = 0;
  uint64_t first_unit = 0;
  /// Whether its ids mean what those of the curated dataset mean.
  bool has_same_ids = true;
};

struct SourceShard {
  size_t dataset = 0;
  /// In its dataset's index.
  size_t number = 0;
  uint64_t first_unit = 0;
  uint64_t units = 0;
  /// The one rank that reads the shard, and keeps the state of its units.
  uint32_t rank = 0;
  /// Where that state starts, among all that the rank keeps.
  uint64_t first_slot = 0;
  /// Tells this shard from any other, in any dataset. Only its rank knows it.
  uint64_t checksum = 0;
};

/// The datasets that `curate` reads, with each shard given to a rank that sees it. All ranks have
/// the same list, so no shared filesystem is needed.
class Sources {
 public:
  /// All ranks call it. Opens each shard, and charges for the lists.
  Sources(const World& world, const CurateOptions& options, MemoryBudget& budget);

  [[nodiscard]] const std::vector<SourceDataset>& datasets() const { return datasets_; }
  [[nodiscard]] const SourceDataset& curated() const { return datasets_.back(); }
  [[nodiscard]] bool is_curated(const SourceShard& shard) const {
    return shard.dataset + 1 == datasets_.size();
  }
  /// A hash of a dataset's content.
  [[nodiscard]] uint64_t checksum(size_t dataset) const { return checksums_[dataset]; }

  [[nodiscard]] uint64_t documents_per_unit() const {
    return curated().index.kind == "preference" ? 2 : 1;
  }
  [[nodiscard]] uint64_t units() const { return shards_.back().first_unit + shards_.back().units; }

  /// This rank's shards, in order, and those of them that are curated.
  [[nodiscard]] std::span<const SourceShard> own() const { return own_; }
  [[nodiscard]] std::span<const SourceShard> own_curated() const;
  [[nodiscard]] uint64_t own_units() const {
    return own_.empty() ? 0 : own_.back().first_slot + own_.back().units;
  }

  [[nodiscard]] const SourceShard& shard_of(uint64_t unit) const;
  /// For a unit of this rank.
  [[nodiscard]] const SourceShard& own_shard_of(uint64_t unit) const;
  [[nodiscard]] uint64_t slot_of(uint64_t unit) const {
    const SourceShard& shard = own_shard_of(unit);
    return shard.first_slot + unit - shard.first_unit;
  }
  /// The number of a unit's first document, in its own dataset.
  [[nodiscard]] uint64_t document_of(uint64_t unit) const {
    return (unit - datasets_[shard_of(unit).dataset].first_unit) * documents_per_unit();
  }

  [[nodiscard]] Position begin_of(const SourceShard& shard) const {
    return datasets_[shard.dataset].index.shard_begin(shard.number);
  }
  [[nodiscard]] uint64_t bytes_of(const SourceShard& shard) const {
    return datasets_[shard.dataset].index.shard_bytes[shard.number];
  }
  /// Throws unless it is the shard that the index records.
  [[nodiscard]] std::unique_ptr<ShardReader> open(const SourceShard& shard,
                                                  Fetch fetch = Fetch::whole) const;

  /// What `load_texts` takes for a moment, on the dataset for which that is most.
  [[nodiscard]] uint64_t memory_to_load_texts() const;
  /// The result lasts until another dataset's texts are asked for.
  const TokenTexts& load_texts(size_t dataset);

 private:
  void list_shards(const World& world);
  void check_shards(const World& world);

  std::vector<SourceDataset> datasets_;
  std::vector<SourceShard> shards_;
  std::vector<SourceShard> own_;
  std::vector<uint64_t> checksums_;
  std::optional<TokenTexts> texts_;
  size_t dataset_of_texts_ = 0;
};

}  // namespace tokenmill
