#pragma once

#include <optional>

#include "core/position.hpp"
#include "storage/file.hpp"

// Local space for files on their way to or from S3.

namespace tokenmill {

/// The folder that --scratch or TMPDIR names.
fs::path scratch_folder();

/// A new path in a folder of this process's own, inside the scratch folder. That folder is removed
/// when the process exits, or after a kill by the next process of this host that needs one.
fs::path new_scratch_path();

/// Whether a folder is in memory, as on tmpfs.
bool is_in_memory(const fs::path& folder);

/// How much of an object a LocalCopy has.
enum class Fetch : uint8_t {
  whole,
  /// If its upload named a bulk range, that is left as a hole.
  without_bulk,
};

/// A copy of an object in the scratch folder, for a library that needs a local path.
class LocalCopy {
 public:
  LocalCopy(const fs::path& url, Fetch fetch);
  LocalCopy(const LocalCopy&) = delete;
  LocalCopy& operator=(const LocalCopy&) = delete;
  ~LocalCopy();

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] bool has_hole() const { return has_hole_; }

 private:
  fs::path path_;
  bool has_hole_ = false;
};

}  // namespace tokenmill
