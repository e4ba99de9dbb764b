#pragma once

#include <memory>
#include <string_view>

#include "input/formats/format_reader.hpp"
#include "input/json/json_parser.hpp"

namespace tokenmill {

/// Takes the text or the fields out of JSON records.
class JsonField {
 public:
  static constexpr size_t kMaxNested = 1000;

  explicit JsonField(ReadContext& context);
  JsonField(const JsonField&) = delete;
  JsonField& operator=(const JsonField&) = delete;
  ~JsonField();

  void start(const FileHead& file);

  /// Sets the record's text or fields, or rejects it. `json` must lie in the window, where half
  /// surrogate pairs are mended. The text lasts until the next call.
  void extract(std::string_view json, Record& record);

  /// Gives back what a large record took.
  void shrink();

 private:
  class Parser;

  void take_fields(std::string_view json, Record& record);
  void take_extra(std::string_view json, Record& record);
  void parse_extra(size_t field, std::string_view rest, Record& record);
  ReadContext& context_;
  std::unique_ptr<Parser> parser_;
  JsonParser tree_parser_;
  bool may_be_text_ = false;  // The start of the file has no JSON object.
};

}  // namespace tokenmill
