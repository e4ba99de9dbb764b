#pragma once

#include <arrow/type.h>
#include <parquet/arrow/schema.h>

#include <map>

#include "arrow/column_cursor.hpp"

namespace tokenmill {

/// Puts the nested columns of a row together again, as a JSON object.
class RowJson {
 public:
  using Field = parquet::arrow::SchemaField;

  /// Appends to `leaves` those of the fields. `write` takes a cursor for each, in that order.
  RowJson(std::vector<Field> fields, std::vector<Leaf>& leaves, ClaimingPool& pool)
      : fields_(std::move(fields)), pool_(pool) {
    for (const Field& field : fields_) add_leaves(field, leaves);
  }

  /// It lasts until the next call.
  std::string_view write(std::span<ColumnCursor> cursors) {
    cursors_ = cursors;
    json_.clear();
    write_members(fields_);
    return json_;
  }

 private:
  void add_leaves(const Field& field, std::vector<Leaf>& leaves) {
    const size_t first = leaves.size();
    if (field.is_leaf()) leaves.push_back({field.column_index, {}});
    for (const Field& child : field.children) add_leaves(child, leaves);
    if (leaves.size() == first) throw std::domain_error("a group of its schema has no column");
    leaves_[&field] = {first, leaves.size() - first};
  }

  // The copy that the string makes as it grows is claimed too.
  void put(std::string_view text) {
    if (const size_t size = json_.size() + text.size(); size > json_.capacity()) {
      pool_.outside += static_cast<int64_t>(2 * size - json_.capacity());
      PARQUET_THROW_NOT_OK(pool_.claim(static_cast<int64_t>(size)));
      json_.reserve(2 * size);
    }
    json_ += text;
  }

  // Bytes that are not UTF-8 pass, for the program to find.
  void put_string(std::string_view text) {
    constexpr std::string_view kHex = "0123456789abcdef";
    const auto is_escaped = [](unsigned char byte) {
      return byte < ' ' || byte == '"' || byte == '\\';
    };
    put("\"");
    while (!text.empty()) {
      const auto* const end = std::find_if(text.begin(), text.end(), is_escaped);
      put({text.begin(), end});
      if (end == text.end()) break;
      const std::array escape{'\\', 'u', '0', '0', kHex[*end / 16], kHex[*end % 16]};
      put({escape.data(), escape.size()});
      text = {end + 1, text.end()};
    }
    put("\"");
  }

  void write_members(const std::vector<Field>& members) {
    put("{");
    for (const Field& member : members) {
      if (&member != members.data()) put(",");
      put_string(member.field->name());
      put(":");
      write_value(member);
    }
    put("}");
  }

  void write_leaf(const Field& field, ColumnCursor& cursor) {
    const arrow::Type::type type = field.field->type()->id();
    const auto [kind, text] = cursor.take();
    const bool is_no_number = arrow::is_floating(type) && text.find('n') != std::string_view::npos;
    if (kind != Value::Kind::text || is_no_number) return put("null");
    if (arrow::is_binary(type)) return put("true");  // Such as an image, which is not wanted.
    return arrow::is_integer(type) || arrow::is_floating(type) || type == arrow::Type::BOOL
               ? put(text)
               : put_string(text);
  }

  // The first leaf below a field tells whether it is there, and for a list whether it goes on.
  void write_value(const Field& field) {
    const auto [first, count] = leaves_.at(&field);
    ColumnCursor& cursor = cursors_[first];
    if (field.is_leaf()) return write_leaf(field, cursor);

    const bool is_list = field.field->type()->id() != arrow::Type::STRUCT;
    if (const int lacking = field.level_info.def_level - cursor.definition(); lacking > 0) {
      for (ColumnCursor& leaf : cursors_.subspan(first, count)) leaf.take();
      return put(is_list && lacking == 1 ? "[]" : "null");
    }
    if (!is_list) return write_members(field.children);
    for (const char* before = "[";
         *before == '[' || cursor.repetition() == field.level_info.rep_level; before = ",") {
      put(before);
      write_value(field.children.at(0));
    }
    put("]");
  }

  std::vector<Field> fields_;
  ClaimingPool& pool_;
  std::map<const Field*, std::pair<size_t, size_t>> leaves_;  // The first, and how many.
  std::span<ColumnCursor> cursors_;
  std::string json_;
};

}  // namespace tokenmill
