#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tokenizer/model/merge_table.hpp"
#include "tokenizer/vocabulary.hpp"

namespace tokenmill {

/// A JSON value. Accessing it as the wrong type throws MalformedFile with the name of its key.
struct JsonTree {
  enum class Type : uint8_t { null, boolean, number, string, array, object };

  /// A null value if there is no such key.
  const JsonTree& operator[](std::string_view wanted) const;
  /// Throws if the key is missing or null.
  [[nodiscard]] const JsonTree& at(std::string_view wanted) const;

  [[nodiscard]] bool is_null() const { return type == Type::null; }
  [[nodiscard]] const std::string& string() const { return expect(Type::string).text; }
  [[nodiscard]] std::string string_or(std::string_view fallback) const;
  [[nodiscard]] bool flag(bool fallback = false) const;
  [[nodiscard]] uint64_t count() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] const std::vector<JsonTree>& items() const { return expect(Type::array).children; }

  [[nodiscard]] const JsonTree& expect(Type wanted) const;

  Type type = Type::null;
  /// The items of an array inherit the array's key.
  std::string key;
  /// A string's content, or a number or boolean as it is written.
  std::string text;
  std::vector<JsonTree> children;
};

/// The vocabulary and merges of a tokenizer.json. As a JsonTree they would take ten times the
/// memory.
struct ModelTables {
  Vocabulary& vocabulary;
  /// Only if the vocabulary is a list.
  std::vector<double> scores;
  /// The `result` fields are not set yet.
  std::vector<MergeTable::Merge> merges;
};

/// With `tables`, model.vocab and model.merges go there, and stay empty in the tree.
JsonTree parse_json_tree(std::string bytes, ModelTables* tables = nullptr);

/// Parses a number as Rust's serde_json does, which can be one ULP off the nearest double. Unigram
/// paths often tie exactly, and then that ULP decides.
double read_as_serde(std::string_view number);

}  // namespace tokenmill
