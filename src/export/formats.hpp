#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tokenmill {

class ExportJob;
struct ExportOptions;

struct ExportFormat {
  /// The value of --to.
  std::string_view name;
  /// All ranks call it. It returns the files or the folder, for a message. Null for a format that
  /// the Python package writes.
  std::string (*write)(ExportJob&);
  /// If --output is the start of file names and not a folder: their endings, for messages.
  std::string_view suffixes = {};
  bool holds_masks = false;
  bool holds_fields = false;
  /// Its trainers see a stream of ids, in which only the EOS ends a document.
  bool needs_eos = true;
  /// What its writer will reserve, as far as the options tell. Null if that is nothing.
  uint64_t (*expected_memory)(const ExportOptions&) = nullptr;
};

// These are defined in formats/.
std::string export_megatron(ExportJob& job);
std::string export_cerebras(ExportJob& job);
std::string export_raw(ExportJob& job);
std::string export_llm_c(ExportJob& job);
std::string export_nanotron(ExportJob& job);
std::string export_jsonl(ExportJob& job);
std::string export_parquet(ExportJob& job);
uint64_t expected_parquet_memory(const ExportOptions& options);

std::span<const ExportFormat> export_formats();

}  // namespace tokenmill
