#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/kept_value.hpp"
#include "input/field_value.hpp"
#include "input/read_options.hpp"
#include "input/record.hpp"

namespace tokenmill {

class TextMaker;

/// A number in JSON's grammar, or "inf". NaN is null. A long integer is a view of `text`.
KeptValue number_value(std::string_view text);

/// Collects a record's values of ReadOptions::extra_fields. For each record a reader calls `begin`,
/// and then sets the values that the record has.
class ExtraFields {
 public:
  ExtraFields(const ReadOptions& options, const TextMaker& maker);

  /// False in a job with no extra field. A reader then has nothing to do.
  [[nodiscard]] bool is_used() const { return !values_.empty(); }
  /// The fields that readers look for, which leaves out `_path`. The setters take an index in this.
  [[nodiscard]] std::span<const std::string> paths() const { return paths_; }

  void set_file_name(std::string name);
  /// For a file whose records all have the same fields, of which `found` is the list. Throws if
  /// `has(i)` is false for a field that a condition needs.
  void set_schema(std::string_view path, std::string found, const std::function<bool(size_t)>& has);

  void begin(Record& record);
  /// These copy the text, which must be valid UTF-8 unless it is binary. They may reject the
  /// record.
  void set(size_t field, const FieldValue& value, Record& record);
  void set_text(size_t field, std::string_view text, Record& record);
  void set_cell(size_t field, std::string_view text, Record& record);
  /// For a record with its own keys that lacks a field: the list of those keys.
  void set_found(std::string found, Record& record);

 private:
  void store(size_t field, KeptValue value, Record& record);

  const TextMaker& maker_;
  std::span<const ExtraField> fields_;
  std::vector<std::string> paths_;
  std::vector<size_t> slots_;  // For each path, its place in `fields_` and `values_`.
  std::vector<std::string> texts_;
  std::vector<ExtraValue> values_;
  std::string file_name_;
  std::string found_;
};

/// `pattern` with `name` as literal text in place of each {_path}. Unset if it has none, or has no
/// other field.
std::optional<TextPattern> with_file_name(const TextPattern& pattern, std::string_view name);

/// Whether the documents depend on `_path`, and so on how the inputs were named.
bool uses_file_names(const ReadOptions& options);

}  // namespace tokenmill
