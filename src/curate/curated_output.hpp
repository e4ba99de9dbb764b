#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "curate/curation_job.hpp"
#include "pipeline/output.hpp"
#include "report/summary.hpp"

namespace tokenmill {

/// The folder that `curate` writes. Each shard of the source gives one shard of the same name, on
/// the host that has the source's shard. All ranks make each call.
class CuratedOutput {
 public:
  /// Takes the folder for the job with these options, and checks the shards of earlier runs.
  CuratedOutput(const Context& context, const CurateOptions& options, const Sources& sources,
                std::string job);

  /// Whether an earlier run has finished this job.
  [[nodiscard]] bool is_complete() const { return is_complete_; }
  /// For a complete job. Only the leader gets the result.
  [[nodiscard]] std::optional<DatasetSummary> summary() const;

  /// Warns if the checkpoints and the shards may not fit on the disk, or for S3 says where they
  /// wait.
  void warn_of_full_disk() const;

  /// A local folder for checkpoints, which this creates.
  [[nodiscard]] fs::path make_work_folder() const;
  void remove_work_folder() const;

  /// Writes the lists of removals and the shards, then the report and the index. `report` is that
  /// of the source, with the new Curation. Only the leader gets the result.
  std::optional<DatasetSummary> write(const CurationJob& job, Report report);

  [[nodiscard]] const Output& output() const { return output_; }

 private:
  [[nodiscard]] bool is_sound(const SourceShard& shard) const;
  void copy_dropped_list() const;

  const Context& context_;
  const CurateOptions& options_;
  const Sources& sources_;
  std::string job_;
  uint64_t fingerprint_;
  Output output_;
  std::set<size_t> reused_;  // This rank's shards that are written already, by number.
  bool is_complete_ = false;
};

}  // namespace tokenmill
