#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "input/read_options.hpp"

namespace tokenmill {

/// A file's name, and the start of its content once that is unpacked.
struct FileHead {
  FileHead(std::string_view file_path, std::string_view content, std::string_view packed_with = {});

  std::string_view path;
  /// In small letters, and that before ".gz" or the like.
  std::string extension;
  bool is_named_packed = false;
  bool is_packed = false;
  std::string_view head;
};

/// The encoding that a byte order mark names, or nothing.
std::string_view encoding_by_mark(std::string_view head);

/// Whether it is to be read if it was only found in a folder.
bool is_data(const FileHead& file, const ReadOptions& options);

/// Why it is not what its name says: a download that went wrong.
std::optional<std::string> failed_download(const FileHead& file, const ReadOptions& options);

/// Throws for a file of no known format, which read as text would be silently wrong.
Format detect_format(const FileHead& file, const ReadOptions& options);

/// A warning about plain text that the options seem not to fit.
std::optional<std::string> doubt_about_text(const FileHead& file, const ReadOptions& options);

}  // namespace tokenmill
