// For trees of very many small files, where each system call counts, and so does the parsing that
// an fs::path does. The paths are local.

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/file.hpp"

namespace tokenmill {

struct FolderEntry {
  std::string_view name;
  /// The folder says that it is a regular file, and no link. Some filesystems never say so.
  bool is_plain_file = false;
  int folder = -1;

  /// Unset after any failure.
  [[nodiscard]] std::optional<FileStamp> stamp() const;
};

/// Streams the entries of a folder, in no order, "." and ".." among them.
void for_each_entry(const fs::path& folder, const std::function<void(const FolderEntry&)>& visit);

/// Unset after any failure.
std::optional<FileStamp> try_stamp(const std::string& path);

/// False unless the file could be read, and had as many bytes as the buffer but one.
bool try_read_whole(const std::string& path, std::span<char> buffer);

}  // namespace tokenmill
