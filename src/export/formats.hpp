#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tokenmill {

struct ExportJob;

struct ExportResult {
  uint64_t documents = 0;
  uint64_t tokens = 0;
  /// The files or folder, for a message.
  std::string place;
};

struct ExportFormat {
  /// The value of --to.
  std::string_view name;
  /// If --output is the start of file names and not a folder: their endings, for messages.
  std::string_view suffixes;
  /// All ranks call it.
  ExportResult (*write)(const ExportJob&);
};

// Each is defined by one file in formats/.
ExportResult export_megatron(const ExportJob& job);
ExportResult export_cerebras(const ExportJob& job);

std::span<const ExportFormat> export_formats();

}  // namespace tokenmill
