#pragma once

#include "format_reader.hpp"
#include "json_field.hpp"
#include "tokenmill/input/read_options.hpp"
#include "window.hpp"

namespace tokenmill {

/// JSON Lines: each line that is not blank is a record.
class JsonlReader final : public FormatReader {
 public:
  JsonlReader(Window& window, const ReadOptions& options, uint64_t memory);

  void open(Position begin, uint64_t end) override;
  bool next(Record& record) override;

 private:
  /// The offset of the first line end from `from` on, or one at or past `limit` if there is none
  /// before. Bytes from `keep` on stay in the window.
  uint64_t find_line_end(uint64_t from, uint64_t limit, uint64_t keep);
  bool read_long_line(uint64_t start, Record& record);
  bool parse(std::string_view line, Record& record);
  void reject_too_large(Record& record) const;

  Window& window_;
  JsonField field_;
  uint64_t max_record_size_;
  uint64_t memory_;
  uint64_t next_ = 0;
  uint64_t end_ = 0;
  bool in_line_ = false;  // The rest of a line that is not ours to read lies at `next_`.
  bool swollen_ = false;
};

}  // namespace tokenmill
