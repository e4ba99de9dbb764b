#pragma once

#include <string>

#include "input/format_reader.hpp"
#include "input/text_splitter.hpp"

namespace tokenmill {

/// Plain text: each piece is a record.
class TextReader final : public FormatReader {
 public:
  TextReader(ReadContext& context, Window& lookback)
      : context_(context), splitter_(context.window, lookback, context.options, context.memory) {}

  void open(uint64_t begin, uint64_t end) override { splitter_.open(begin, end); }
  bool next(Record& record) override;
  void shrink() override;

 private:
  std::string_view bytes_of(const TextSpan& piece);

  ReadContext& context_;
  TextSplitter splitter_;
  std::string cleaned_;
};

}  // namespace tokenmill
