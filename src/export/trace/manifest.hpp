// What an export records of itself, so that a sequence can be traced to its documents. See
// docs/format.md.

#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/file.hpp"

namespace tokenmill {

class ExportJob;

/// A row of a .sources file. There is one for each exported document.
struct SourceRow {
  /// Set in `tokens` if the document is in the same sequence as the one before.
  static constexpr uint64_t kContinues = uint64_t{1} << 63U;

  /// Among the documents of all datasets.
  uint64_t document = 0;
  uint64_t tokens = 0;
};

struct ManifestFile {
  /// The trainer's file, and its .sources file. Both lie beside the manifest.
  std::string name;
  std::string sources;
  uint64_t sequences = 0;
  uint64_t tokens = 0;
};

/// Hidden, since some trainers read every file of a folder.
inline constexpr std::string_view kFolderManifest = ".export.json";
/// After the prefix of an export that is no folder.
inline constexpr std::string_view kManifestSuffix = ".export.json";

void write_manifest(const ExportJob& job, const fs::path& path,
                    std::span<const ManifestFile> files);

/// The manifest of an export that is named by its folder, its prefix or its .bin or .idx.
std::optional<fs::path> find_manifest(const fs::path& output);

}  // namespace tokenmill
