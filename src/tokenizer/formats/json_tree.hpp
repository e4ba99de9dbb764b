#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokenizer/model/merge_table.hpp"
#include "tokenizer/vocabulary.hpp"

namespace tokenmill {

/// A JSON value. Accessing it as the wrong type throws MalformedFile with the name of its key.
struct JsonTree {
  enum class Type : uint8_t { null, boolean, number, string, array, object };

  static JsonTree of_flag(bool value) { return {Type::boolean, "", value ? "true" : "false", {}}; }
  static JsonTree of_string(std::string value) { return {Type::string, "", std::move(value), {}}; }
  static JsonTree empty_object() { return {Type::object, "", "", {}}; }

  /// Replaces or appends a field of an object.
  void set(std::string_view name, JsonTree value);
  /// Also true if the value is null.
  [[nodiscard]] bool has(std::string_view wanted) const;
  /// Indented JSON, with each number as it was written.
  [[nodiscard]] std::string dump(size_t depth = 0) const;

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
  /// Only if the vocabulary is a list: its scores by `read_as_serde`, and correctly rounded.
  std::vector<double> scores = {};
  std::vector<double> rounded_scores = {};
  /// The `result` fields are not set yet.
  std::vector<MergeTable::Merge> merges = {};
  /// The token_bytes of a tekken.json's vocabulary, by rank.
  std::vector<std::string> ranked_bytes = {};

  /// Appends a merge of two tokens, which must be in the vocabulary.
  void add_merge(std::string_view left, std::string_view right);
  /// The same for a line of merges.txt: two tokens and a space between them, or a #version line.
  void add_merge_line(std::string_view line);
};

/// With `tables`, model.vocab, model.merges and a top-level vocab list go there, and stay empty in
/// the tree.
JsonTree parse_json_tree(std::string bytes, ModelTables* tables = nullptr);

/// Parses a number as Rust's serde_json does, which can be one ULP off the nearest double. Unigram
/// paths often tie exactly, and then that ULP decides.
double read_as_serde(std::string_view number);

}  // namespace tokenmill
