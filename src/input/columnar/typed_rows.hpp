#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "input/columnar/arrow_plugin.hpp"
#include "input/columnar/columns.hpp"
#include "input/formats/format_reader.hpp"
#include "input/json/json_parser.hpp"

namespace tokenmill {

/// Makes records of the typed rows that Parquet and Arrow files hold.
class TypedRows {
 public:
  /// Only reading a page or a batch shows its size. pyarrow puts 1,024 values into a page, however
  /// long they are.
  static constexpr uint64_t kAdvisedMemory = 256 * kMiB;

  explicit TypedRows(ReadContext& context) : context_(context) {}

  /// For ArrowHost::claim. It charges for the plugin at once. `subject` is what would not fit.
  std::function<void(uint64_t)> make_claim(const std::string& subject);

  /// Looks for the extra fields in a file's schema. Throws if a condition's field is not there.
  void find_extra(const Column& schema, std::string_view path);
  /// Appends their columns to those of the pattern. False if one of them is no scalar.
  bool add_extra_scalars(std::vector<ColumnSteps>& scalars) const;
  /// The top columns that `take_tree` needs.
  [[nodiscard]] std::vector<ColumnUse> top_columns(const Column& schema) const;

  /// Where the plugin builds each row.
  FieldTree& tree() { return tree_; }

  /// Sets the record's text or fields from the tree.
  void take_tree(RowSize size, Record& record);

  /// Sets its text from one scalar for each field of the pattern. The extra scalars follow those.
  void take_scalars(std::span<const std::optional<FieldValue>> scalars, Record& record);

  void shrink() { parser_ = {}; }

 private:
  std::optional<std::string_view> text_of(const FieldValue* value, size_t field, Record& record);
  const FieldValue* parse_json(std::string_view json, Record& record);
  void take_extra_scalars(std::span<const std::optional<FieldValue>> scalars, Record& record);
  void take_extra_from_tree(Record& record);
  void finish_values(FieldValue& value, Record& record);

  ReadContext& context_;
  std::vector<ExtraColumn> extra_columns_;
  FieldTree tree_;
  JsonParser parser_;
};

/// The first line of what the plugin says of damage, after the format's name.
std::string describe_fault(std::string_view format, const std::domain_error& error);

}  // namespace tokenmill
