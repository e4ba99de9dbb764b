#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/machine.hpp"
#include "storage/file.hpp"
#include "storage/remote/upload.hpp"

namespace tokenmill {

/// Publishes a file atomically: it appears under its name complete and durable, or not at all.
///
/// Until the commit it is named TARGET.TOKEN.partial, where TOKEN is 16 random hex digits. So a job
/// that has lost its lease cannot write to, rename or remove a file of the job that took over.
/// For a target on S3 it lies in the scratch folder, and the commit uploads it.
class PendingFile {
 public:
  /// Ranks that write one file together share the `token`, and find the file at `partial_path`.
  explicit PendingFile(fs::path target, uint64_t token = random_token());
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  /// Removes the partial file, unless it was committed or kept.
  ~PendingFile();

  /// The file under its partial name.
  File& file() { return file_; }
  void append(std::string_view bytes);
  /// Calls fsync on the file, renames it, and calls fsync on the folder. `upload` is for S3.
  void commit(const UploadOptions& upload = {});
  /// True after a commit, also after one that failed only in its last step.
  [[nodiscard]] bool is_renamed() const { return is_renamed_; }
  /// Leaves the partial file in place if the commit fails.
  void keep() { is_kept_ = true; }

 private:
  fs::path target_;
  File file_;
  uint64_t appended_ = 0;
  bool is_renamed_ = false;
  bool is_kept_ = false;
};

/// Replaces `path` atomically and durably.
void write_file(const fs::path& path, std::string_view bytes);

fs::path partial_path(fs::path target, uint64_t token);
/// The name that a partial file would have after its commit. Unset if `name` is not a partial
/// file's. Version 0.1.0 wrote TARGET.partial, with no token, and that counts too.
std::optional<std::string_view> target_of_partial(std::string_view name);
/// The partial files of `target`, from any run. Only the holder of the lease may remove them.
std::vector<fs::path> partials_of(const fs::path& target);

}  // namespace tokenmill
