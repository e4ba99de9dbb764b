#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "dataset/removals.hpp"
#include "report/sources.hpp"

namespace tokenmill {

/// A document that stayed, and the duplicates that were removed in its favour.
struct Cluster {
  uint64_t removed = 0;
  /// Its number in the source, or in the dataset `against` if that is not empty.
  uint64_t kept = 0;
  std::string against;
  std::string file;
  uint64_t position = 0;
  /// Its start.
  std::string text;
};

struct BenchmarkTotal {
  std::string file;
  uint64_t items = 0;
  /// Those that are too short to be looked for.
  uint64_t unchecked = 0;
  /// Those that some document contains.
  uint64_t found = 0;
};

/// One --remove.
struct ListTotal {
  std::string field;
  std::string file;
  /// Distinct ones.
  uint64_t values = 0;
  uint64_t not_found = 0;
};

/// What `curate` did.
struct Curation {
  static constexpr size_t kMaxClusters = 10;

  RemovalCounts removed;
  /// What was already missing from its source, which was curated too.
  RemovalCounts removed_earlier;
  uint64_t tokens_removed = 0;
  bool is_dry_run = false;
  std::vector<Cluster> largest_clusters;
  std::vector<BenchmarkTotal> benchmarks;
  std::vector<ListTotal> lists = {};
  /// Documents that it cut, and the pieces that this added.
  uint64_t documents_cut = 0;
  uint64_t pieces_added = 0;
};

/// Adds its keys to those of report.json.
void add_curation(const Curation& curation, nlohmann::ordered_json& json);
/// Unset if report.json is not that of a curated dataset.
std::optional<Curation> read_curation(const nlohmann::ordered_json& json);

}  // namespace tokenmill
