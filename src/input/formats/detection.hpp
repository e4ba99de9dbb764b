#pragma once

// Decides from a file's name and first bytes whether it is data, and in which format.

#include <optional>
#include <string>
#include <string_view>

#include "input/formats/format.hpp"
#include "input/input_list.hpp"
#include "input/read_options.hpp"

namespace tokenmill {

/// A file's name, and the start of its content after decompression.
struct FileHead {
  FileHead(std::string_view file_path, std::string_view content, std::string_view packed_with = {});

  /// `head` without byte order marks at its start, and without white space at either end.
  [[nodiscard]] std::string_view text() const;

  std::string_view path;
  /// The last part of the path.
  std::string_view name;
  /// In lower case. For a name that ends in ".gz" or the like, the extension before that.
  std::string extension;
  /// The format that the extension belongs to, or null.
  const InputFormat* named = nullptr;
  /// The binary format whose signature the content starts with, or null.
  const InputFormat* binary = nullptr;
  bool is_named_packed = false;
  bool is_packed = false;
  std::string_view head;
};

/// The encoding that a byte order mark names, or nothing.
std::string_view encoding_by_mark(std::string_view head);

/// Whether a file that was found in a folder, and not named, is to be left out. If --include
/// matches it, it is read whatever its extension.
Ignored reason_to_ignore(const FileHead& file, const ReadOptions& options, bool is_included);

/// The reason, if the file is a failed download and not what its name says.
std::optional<std::string> failed_download(const FileHead& file, const ReadOptions& options);

/// Throws for a binary file of no known format, which would be silently misread as text.
const InputFormat& detect_format(const FileHead& file, const ReadOptions& options);

}  // namespace tokenmill
