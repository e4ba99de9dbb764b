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

  /// For the members of the archives that `outer` reads.
  explicit FileOpener(const ReadContext& outer);

  struct Member {
    uint64_t input = 0;
    /// "ARCHIVE::NAME".
    std::string path;
    std::string_view name;
    /// --include matches its name.
    bool is_included = false;
    /// What reading the archive holds of the share, beside the plugins.
    uint64_t memory_held = 0;
  };

  /// As `open`. A member is passed over by the rules for a file in a folder.
  Opened open_member(const Member& member, ByteSource source);

  /// Frees what the last file took.
  void close();

  /// Throws for a file that cannot be read, but leaves damage to the window.
  Opened open(uint64_t input, bool wants_warning = false);

  ReadContext& context() { return context_; }

  /// Throws "FILE is damaged (cause); ...".
  [[noreturn]] void throw_damaged(std::string_view cause) const;

 private:
  void take_memory(uint64_t held);
  /// Returns the compression's name, if any.
  std::string_view unpack(const std::string& path);
  void start_reader(const FileHead& file, bool wants_warning, Opened& opened);

  const InputList& inputs_;
  ReadContext context_;
  std::array<std::unique_ptr<FormatReader>, kInputFormats.size()> readers_;  // Made on demand.
  FormatReader* last_reader_ = nullptr;
};

}  // namespace tokenmill
