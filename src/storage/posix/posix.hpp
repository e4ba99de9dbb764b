#pragma once

#include "storage/storage.hpp"

// The operations of storage.hpp that have a remote twin, for local paths.
namespace tokenmill::posix {

std::optional<FileStatus> stat_file(const fs::path& path);
std::optional<FileStatus> try_stat_file(const fs::path& path);
void make_folder(const fs::path& path);
void sync_folder(const fs::path& path);
void for_each_name(const fs::path& folder, const std::function<void(const fs::path&)>& visit);
void remove_file(const fs::path& path);

/// False if a hard link is not possible.
bool try_link(const fs::path& source, const fs::path& target);

}  // namespace tokenmill::posix
