#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "tokenmill/input/record.hpp"

namespace tokenmill {

/// Takes the text out of JSON records.
class JsonField {
 public:
  static constexpr size_t kMostNested = 1000;

  /// `path` is a key, or reaches inside objects and lists as "a.b[0]" does.
  explicit JsonField(std::string path);
  JsonField(const JsonField&) = delete;
  JsonField& operator=(const JsonField&) = delete;
  ~JsonField();

  /// Sets the record's text, or why it has none. Window::kPadding bytes after `json` must be
  /// readable. The text lasts until the next call.
  void extract(std::string_view json, Record& record);

  /// Gives back what a large record took.
  void shrink();

 private:
  class Parser;
  std::string path_;
  std::unique_ptr<Parser> parser_;
};

/// Bounds the memory that holding and parsing a record takes, from its bytes, given in pieces.
class JsonCost {
 public:
  void add(std::string_view bytes);

  /// The record, its unescaped strings, and the parser's four bytes for each token.
  [[nodiscard]] uint64_t memory() const { return 2 * bytes_ + 4 * tokens_; }

 private:
  uint64_t bytes_ = 0;
  uint64_t tokens_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace tokenmill
