#pragma once

#include <optional>
#include <string>

#include "input/json/json_reader.hpp"
#include "input/json/jsonl_reader.hpp"
#include "input/parquet/parquet_reader.hpp"
#include "input/table/table_reader.hpp"
#include "input/text_reader.hpp"

namespace tokenmill {

/// Opens inputs one after another: finds out what each is, and readies the reader for it.
class FileOpener {
 public:
  struct Opened {
    /// Its weight is the file's size, unless it is Parquet.
    InputShape shape;
    /// Null if it is ignored, or damaged from its start.
    FormatReader* reader = nullptr;
    std::optional<std::string> warning;
  };

  FileOpener(const InputList& inputs, const ReadOptions& options, uint64_t memory);

  /// Throws for a file that cannot be read, but leaves damage to the window.
  Opened open(uint64_t input, bool wants_warning = false);

  ReadContext& context() { return context_; }

  /// Throws "FILE is damaged (cause); ...".
  [[noreturn]] void throw_damaged(std::string_view cause) const;

 private:
  void unpack(const std::string& path, std::string_view compression);

  const InputList& inputs_;
  ReadContext context_;
  Window lookback_;
  TextReader text_;
  JsonlReader jsonl_{context_};
  JsonReader json_{context_};
  TableReader table_{context_};
  ParquetReader parquet_{context_};
};

}  // namespace tokenmill
