#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/error.hpp"
#include "core/position.hpp"
#include "storage/file.hpp"

namespace tokenmill {

/// The newest version. A file gets the lowest version whose readers read it correctly.
inline constexpr uint64_t kFormatVersion = 2;

/// Raised when a correction changes the ids of some records. Each shard records it, outside the
/// job's fingerprint. A shard with none was made by version 0.1.0, and counts as revision 0.
inline constexpr uint64_t kRulesRevision = 1;

/// A file is of a later version of the format. Unlike a damaged one, it must not be replaced.
class NewerFormat : public Error {
 public:
  using Error::Error;
};

/// Where things are in a dataset's folder.
class Layout {
 public:
  explicit Layout(fs::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] fs::path index() const { return folder_ / "index.h5"; }
  [[nodiscard]] fs::path report() const { return folder_ / "report.json"; }
  [[nodiscard]] fs::path report_page() const { return folder_ / "report.html"; }
  [[nodiscard]] fs::path dropped() const { return folder_ / "dropped.jsonl"; }
  [[nodiscard]] fs::path job() const { return folder_ / "job.jsonl"; }
  [[nodiscard]] fs::path hub_commits() const { return folder_ / "hub_commits.json"; }
  [[nodiscard]] fs::path lock() const { return folder_ / ".lock"; }
  [[nodiscard]] fs::path shards() const { return folder_ / "shards"; }
  [[nodiscard]] fs::path rejected() const { return folder_ / "rejected"; }
  [[nodiscard]] fs::path removed() const { return folder_ / "removed"; }
  [[nodiscard]] fs::path checkpoints() const { return folder_ / ".checkpoints"; }
  [[nodiscard]] fs::path tokenizer() const { return folder_ / "tokenizer"; }

  [[nodiscard]] fs::path shard(Position begin) const { return folder_ / shard_name(begin); }
  [[nodiscard]] fs::path rejected(Position begin) const;
  [[nodiscard]] fs::path removed(Position begin) const;

  /// Relative to the folder. Names have a fixed width, so they sort in document order.
  static std::string shard_name(Position begin);

  /// Where the shard begins that a file in `shards`, `rejected` or `removed` is named after, if it
  /// is one that tokenmill writes: committed or not.
  static std::optional<Position> position_in(std::string_view file_name);

 private:
  fs::path folder_;
};

}  // namespace tokenmill
