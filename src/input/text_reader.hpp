#pragma once

#include <string>

#include "format_reader.hpp"
#include "text_splitter.hpp"

namespace tokenmill {

/// Plain text: each piece is a record.
class TextReader final : public FormatReader {
 public:
  TextReader(Window& window, Window& lookback, const ReadOptions& options, uint64_t memory);

  void open(Position begin, uint64_t end) override { splitter_.open(begin, end); }
  bool next(Record& record) override;

 private:
  std::string_view text_of(const Piece& piece);

  Window& window_;
  DocumentUnit unit_;
  uint64_t most_held_;
  TextSplitter splitter_;
  std::string cleaned_;
  bool swollen_ = false;
};

}  // namespace tokenmill
