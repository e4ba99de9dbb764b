#pragma once

#include "input/format_reader.hpp"
#include "input/json/json_field.hpp"

namespace tokenmill {

/// JSON Lines: each line that is not blank is a record.
class JsonlReader final : public FormatReader {
 public:
  explicit JsonlReader(ReadContext& context)
      : context_(context), window_(context.window), field_(context) {}

  void open(uint64_t begin, uint64_t end) override;
  bool next(Record& record) override;
  void shrink() override;

 private:
  /// The offset of the first line end from `from` on. If there is none before `limit`, one at or
  /// past that, or the end. Bytes from `keep` on stay in the window.
  uint64_t find_line_end(uint64_t from, uint64_t limit, uint64_t keep);
  /// Unset if the record is rejected for its size.
  std::optional<uint64_t> find_long_line_end(uint64_t start, Record& record);
  bool parse(uint64_t start, uint64_t stop, Record& record);

  ReadContext& context_;
  Window& window_;
  JsonField field_;
  uint64_t next_ = 0;
  uint64_t end_ = 0;
  bool in_line_ = false;  // The rest of a line that is not ours to read lies at `next_`.
};

}  // namespace tokenmill
