#pragma once

// The table of input formats. To add one, write a file in this folder that defines its reader and
// its InputFormat, and list that in kInputFormats.

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tokenmill {

struct FileHead;
class FormatReader;
class InputList;
struct ReadContext;
struct ReadOptions;

/// Why a file seems to be in a format, from weakest to strongest. The strongest evidence wins.
enum class Evidence : uint8_t { none, fallback, guess, extension, content, option, signature };

struct InputFormat {
  /// As --format and a job's saved options spell it.
  std::string_view name;
  /// As messages spell it: "3 JSON Lines files".
  std::string_view title;
  /// In lower case, separated by spaces.
  std::string_view extensions;
  /// Those options of ReadOptions that apply to some formats only, and to this one. Also separated
  /// by spaces.
  std::string_view options;
  /// For a binary format: whether a file starts with its magic bytes. That overrides --format.
  bool (*has_signature)(std::string_view head) = nullptr;
  /// Null if the extension alone decides.
  Evidence (*evidence)(const FileHead& file, const ReadOptions& options) = nullptr;
  std::unique_ptr<FormatReader> (*make_reader)(ReadContext& context) = nullptr;
  /// Each record has its own keys, so only reading records can show that a field name is wrong.
  bool is_schemaless = false;
  /// The reading memory that a suggested --memory-limit allows for, where the need shows only while
  /// a file is read.
  uint64_t advised_memory = 0;
  /// Its members are files of the other formats. It is no choice of --format.
  bool is_archive = false;
  /// It cannot be read as a stream, so not from a compressed file or from an archive.
  bool needs_random_access = false;
};

extern const InputFormat kTextFormat, kJsonlFormat, kJsonFormat, kCsvFormat, kTsvFormat,
    kParquetFormat, kArrowFormat, kWetFormat, kTarFormat, kZipFormat;

/// Plain text comes first, since a file that has not been probed has format 0.
inline constexpr std::array kInputFormats{&kTextFormat, &kJsonlFormat,   &kJsonFormat,  &kCsvFormat,
                                          &kTsvFormat,  &kParquetFormat, &kArrowFormat, &kWetFormat,
                                          &kTarFormat,  &kZipFormat};

/// Whether a list that is separated by spaces has `word`.
bool has_word(std::string_view list, std::string_view word);

uint8_t index_of(const InputFormat& format);

/// The choices of --format.
std::vector<std::string_view> format_names();

/// These three give null if no format matches.
const InputFormat* format_by_name(std::string_view name);
const InputFormat* format_by_extension(std::string_view extension);
const InputFormat* format_by_signature(std::string_view head);

/// The largest `advised_memory` among the formats that the inputs' extensions name.
uint64_t advised_memory(const InputList& inputs);

/// "3 JSON Lines files and 1 plain text file".
std::string describe_files(const InputList& inputs);

}  // namespace tokenmill
