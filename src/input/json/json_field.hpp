#pragma once

#include <memory>
#include <string_view>

#include "input/format_reader.hpp"

namespace tokenmill {

/// Takes the text out of JSON records.
class JsonField {
 public:
  static constexpr size_t kMaxNested = 1000;

  explicit JsonField(ReadContext& context);
  JsonField(const JsonField&) = delete;
  JsonField& operator=(const JsonField&) = delete;
  ~JsonField();

  /// Sets the record's text, or why it has none. `json` must lie in the window, where half
  /// surrogate pairs are mended. The text lasts until the next call.
  void extract(std::string_view json, Record& record);

  /// Gives back what a large record took.
  void shrink();

 private:
  class Parser;
  ReadContext& context_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace tokenmill
