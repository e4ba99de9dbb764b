#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "export/export_job.hpp"

namespace tokenmill {

/// Writes one piece of a folder: a file, and perhaps companions of the same stem.
class PieceWriter : public DocumentWriter {
 public:
  /// Without it, nothing is left behind.
  virtual void commit() = 0;
};

/// A format that is a folder of files named tokens-NUMBER.EXTENSION.
struct FolderFormat {
  std::string_view extension;
  std::vector<std::string_view> companions = {};
  size_t digits = 5;
  uint64_t max_files = 100'000;
  /// Until all files are there, the folder has one whose name starts with this. It has the
  /// extension too, unless another is given, and the format's readers fail on its content.
  std::string_view unfinished_prefix = "tokens-unfinished-";
  std::string_view unfinished_extension = {};
  /// Called before anything is read or written, with what each piece has. All ranks call it.
  std::function<void(std::span<const Amount>)> prepare = {};
  /// `stem` is the path without the extension.
  std::function<std::unique_ptr<PieceWriter>(const std::string& stem, Amount amount)> open;
};

/// The names of the kept fields, where those in `taken` get a prefix and a message.
std::vector<std::string> column_names(const ExportJob& job,
                                      std::initializer_list<std::string_view> taken);

/// The files follow from the datasets and options alone, and not from the ranks. All ranks call it.
std::string export_folder(ExportJob& job, const FolderFormat& format);

}  // namespace tokenmill
