#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "curate/curation_job.hpp"
#include "dataset/shard_walk.hpp"
#include "report/curation.hpp"

namespace tokenmill {

/// Writes removed/NAME.jsonl for one shard: a line for each removed document.
class RemovalList {
 public:
  /// All must outlive this. Of `benchmarks`, only the files and their numbers of items are used.
  RemovalList(const CurationJob& job, const SourceShard& shard,
              std::span<const BenchmarkTotal> benchmarks)
      : job_(job), shard_(shard), benchmarks_(benchmarks) {}

  /// Takes the shard's next document, lists it if it is removed, and returns its fate.
  Fate add(const OriginRow& origin);

  /// A shard with no removal gets no file.
  void commit();

 private:
  void read_verdicts(uint64_t first_unit);
  void describe_duplicate(size_t place, uint64_t side);
  void describe_item(size_t place);
  void add_number(std::string_view key, uint64_t number);
  void write_lines();

  const CurationJob& job_;
  const SourceShard& shard_;
  std::span<const BenchmarkTotal> benchmarks_;
  uint64_t document_ = 0;
  std::string path_json_;  // Empty until a removal needs it.
  std::string lines_;
  std::optional<PendingFile> file_;

  // Of the units around the document.
  std::vector<Fate> fates_;
  std::vector<uint64_t> matches_;
  std::vector<uint64_t> keepers_;
  std::vector<WordSpan> spans_;
};

}  // namespace tokenmill
