#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "input/field_value.hpp"

namespace tokenmill {

/// Sets the type of a value whose `text` is a number, `true`, `false` or `null`. False for any
/// other.
bool classify_token(FieldValue& value);

/// Parses JSON into a value tree, as Python reads it: members keep their order, integers may have
/// any size, and NaN and Infinity are numbers.
class JsonParser {
 public:
  static constexpr size_t kMaxDepth = 32;
  /// The parser's memory beside the tree, in multiples of the text: a padded copy, the unescaped
  /// strings and the index.
  static constexpr uint64_t kCopies = 3;

  /// An upper bound on the number of values in `json`, found without parsing it.
  static uint64_t max_values(std::string_view json);

  JsonParser();
  JsonParser(JsonParser&& other) noexcept;
  JsonParser& operator=(JsonParser&& other) noexcept;
  ~JsonParser();

  /// The tree lasts until the next call. Null if `json` is invalid or nested over kMaxDepth deep.
  /// If `paths` are given, the members of the top object that none of them leads into are unread.
  /// The empty path stands for the whole object.
  const FieldValue* parse(std::string_view json, std::span<const std::string> paths = {});

  /// The same, but the tree is an object that has the value under `key`, which must last as long.
  const FieldValue* parse_as_member(std::string_view key, std::string_view json);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tokenmill
