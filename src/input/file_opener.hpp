#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "input/formats/format_reader.hpp"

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

  FileOpener(const InputList& inputs, const ReadOptions& options, uint64_t memory,
             TaskContext* task = nullptr);

  /// Throws for a file that cannot be read, but leaves damage to the window.
  Opened open(uint64_t input, bool wants_warning = false);

  ReadContext& context() { return context_; }

  /// Throws "FILE is damaged (cause); ...".
  [[noreturn]] void throw_damaged(std::string_view cause) const;

 private:
  void unpack(const std::string& path, std::string_view compression);

  const InputList& inputs_;
  ReadContext context_;
  std::array<std::unique_ptr<FormatReader>, kInputFormats.size()> readers_;  // Made on demand.
  FormatReader* last_reader_ = nullptr;
};

}  // namespace tokenmill
