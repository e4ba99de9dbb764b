// Operations on paths. Other modules reach the filesystem only through the storage module.
// A path may be a URL, unless the operation is about links, renames, permissions or free space.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "storage/file.hpp"
#include "storage/url.hpp"

namespace tokenmill {

struct FileStatus {
  enum class Kind : uint8_t { file, folder, other };

  Kind kind = Kind::other;
  FileStamp stamp;
  /// Together they identify a file on one host, under any of its names.
  uint64_t device = 0;
  uint64_t inode = 0;
};

/// Follows symbolic links. Unset if nothing has that path. Any other failure throws IoError, so
/// that a failing disk is not mistaken for a missing file.
std::optional<FileStatus> stat_file(const fs::path& path);
/// Unset after any failure of a local path. Only for paths that may be passed over.
std::optional<FileStatus> try_stat_file(const fs::path& path);

struct BrokenLink {
  fs::path target;
  /// It leads back to itself. Otherwise its target does not exist.
  bool is_loop = false;
};

/// Unset unless `path` is a symbolic link that leads to nothing.
std::optional<BrokenLink> broken_link(const fs::path& path);

inline bool path_exists(const fs::path& path) { return stat_file(path).has_value(); }
bool is_folder(const fs::path& path);
bool is_same_file(const fs::path& first, const fs::path& second);
bool is_writable(const fs::path& folder);
/// Unset if the filesystem does not report it, as with mounted object stores.
std::optional<uint64_t> free_space(const fs::path& folder);

/// The folder that holds `path`: "." for a bare name.
inline fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : fs::path(".");
}

/// Creates a folder and its missing parents, durably.
void make_folder(const fs::path& path);
/// Calls fsync on a folder, which makes the creations, renames and removals in it durable.
void sync_folder(const fs::path& path);
/// Streams the names in a folder, in no order. An empty path is the current folder.
void for_each_name(const fs::path& folder, const std::function<void(const fs::path&)>& visit);

/// Streams every object below the folder that a URL names, in no order, by its relative path.
void for_each_object(const std::string& folder,
                     const std::function<void(std::string_view, FileStamp)>& visit);

/// Streams the lines of a list, without their LF. Unlike other files, a list may be a pipe.
void for_each_line_of_list(const fs::path& list, const std::function<void(std::string&)>& visit);

/// Makes a hard link, or a durable copy if a link is not possible. The caller syncs the folder.
void link_or_copy(const fs::path& source, const fs::path& target);
/// Replaces `target` atomically. The caller syncs the folder.
void rename_file(const fs::path& source, const fs::path& target);
/// Does nothing if there is no such file.
void remove_file(const fs::path& path);
/// For cleaning up in a destructor or after another failure: errors are ignored.
void try_remove_file(const fs::path& path) noexcept;
/// The same for a local folder, which stays unless it is empty.
void try_remove_folder(const fs::path& path) noexcept;

}  // namespace tokenmill
