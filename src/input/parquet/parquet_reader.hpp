#pragma once

#include <memory>
#include <string>
#include <vector>

#include "input/format_reader.hpp"
#include "input/parquet/plugin.hpp"

namespace tokenmill {

/// Parquet: each row is a record, and offsets are rows. Only the needed columns are read, a page at
/// a time. Damage inside a row group is a dropped record that stands for the rest of that group.
class ParquetReader final : public FormatReader {
 public:
  /// What the loaded libraries take, from then on.
  static uint64_t resident_libraries();

  explicit ParquetReader(ReadContext& context) : context_(context) {}

  /// Comes before `open`. Returns the file's rows and weight, or marks the window as damaged.
  /// Throws if a column is not there.
  InputShape read_footer(const std::string& path);
  void close() { file_.reset(); }

  /// It may be called again for later rows of the same file, and then goes on from where it is.
  void open(uint64_t begin, uint64_t end) override;
  bool next(Record& record) override;
  void shrink() override {}

 private:
  void take_text(std::span<const ParquetFile::Value> values, Record& record);

  ReadContext& context_;
  std::unique_ptr<ParquetFile> file_;
  std::vector<uint64_t> group_starts_;
  size_t footer_extents_ = 0;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  uint64_t next_ = 0;
  uint64_t group_end_ = 0;
};

}  // namespace tokenmill
