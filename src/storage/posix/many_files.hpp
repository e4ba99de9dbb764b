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

/// Keeps the last file's folder open, so that the kernel need not walk the whole of each path.
class FileVisitor {
 public:
  FileVisitor() = default;
  FileVisitor(const FileVisitor&) = delete;
  FileVisitor& operator=(const FileVisitor&) = delete;
  ~FileVisitor();

  /// Unset after any failure, which errno names.
  std::optional<FileStamp> try_stamp(std::string_view path);

  /// False unless the file could be read, and had as many bytes as the buffer but one.
  bool try_read_whole(std::string_view path, std::span<char> buffer);

 private:
  /// Sets `name_`, and returns the folder to look for it in.
  int turn_to(std::string_view path);

  std::string folder_path_;
  int folder_ = -1;
  std::string name_;
};

}  // namespace tokenmill
