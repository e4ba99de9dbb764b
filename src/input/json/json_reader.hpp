#pragma once

#include "input/format_reader.hpp"
#include "input/json/json_field.hpp"
#include "input/json/json_scanner.hpp"

namespace tokenmill {

/// JSON that is not lines: the records are values one after another, or the elements of arrays that
/// stand in their place. It reads from the start of the file.
class JsonReader final : public FormatReader {
 public:
  explicit JsonReader(ReadContext& context)
      : context_(context), window_(context.window), field_(context) {}

  void open(uint64_t begin, uint64_t end) override;
  bool next(Record& record) override;
  void shrink() override;

 private:
  bool find_value();
  /// Scans on until the value ends, or with `is_ours` until it is plainly a bad record.
  void scan_value(uint64_t start, bool is_ours);
  bool fail(std::string_view cause);

  ReadContext& context_;
  Window& window_;
  JsonField field_;
  JsonScanner scanner_;
  uint64_t begin_ = 0;
  uint64_t next_ = 0;
  bool in_array_ = false;
  bool in_value_ = false;  // Of a record that was rejected before its end.
  bool failed_ = false;
};

}  // namespace tokenmill
