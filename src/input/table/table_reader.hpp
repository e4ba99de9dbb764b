#pragma once

#include <optional>
#include <string>

#include "input/format_reader.hpp"
#include "input/table/table_layout.hpp"

namespace tokenmill {

/// CSV and TSV: each row after the header is a record. It reads from the start of the file.
class TableReader final : public FormatReader {
 public:
  explicit TableReader(ReadContext& context) : context_(context), window_(context.window) {}

  /// Comes before `open`. Throws if a column is not there.
  void read_header(std::string_view path, bool is_tsv);

  void open(uint64_t begin, uint64_t end) override;
  bool next(Record& record) override;
  void shrink() override;

 private:
  bool scan_row(uint64_t start, Record& record);
  void take_text(std::string_view row, Record& record);

  ReadContext& context_;
  Window& window_;
  std::optional<TableLayout> layout_;
  RowScanner scanner_;
  std::string unquoted_;
  uint64_t begin_ = 0;
  uint64_t next_ = 0;
  bool in_row_ = false;  // Of a record that was rejected before its end.
  bool had_stray_quote_ = false;
  bool failed_ = false;
};

}  // namespace tokenmill
