#pragma once

#include <functional>
#include <string>

#include "storage/remote/hub.hpp"

namespace tokenmill {

/// A file that an argument gives.
struct ListedFile {
  /// Its path, or its whole URL.
  std::string location;
  /// Where the part of it starts that is relative to the argument.
  size_t name_start = 0;
  FileStamp stamp;
  bool is_from_folder = false;
};

/// Streams the objects that a URL names, as a file, a folder or a pattern, in no order. It passes
/// over hidden ones and those in `output`, and throws if none is left. A dataset on the hub is
/// pinned to its commit in `commits`.
void for_each_remote_input(const std::string& url, const fs::path& output, HubCommits& commits,
                           const std::function<void(const ListedFile&)>& visit);

}  // namespace tokenmill
