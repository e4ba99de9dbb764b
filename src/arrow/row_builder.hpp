#pragma once

#include <arrow/type.h>
#include <parquet/arrow/schema.h>

#include "arrow/column_cursor.hpp"
#include "arrow/map_members.hpp"

namespace tokenmill {

/// Assembles the nested columns of a row into a value tree, from the definition and repetition
/// levels of their leaves.
class RowBuilder {
 public:
  using Field = parquet::arrow::SchemaField;

  /// Appends the leaves of the wanted fields to `leaves`. `build` takes a cursor for each of them,
  /// in that order. `fields` must outlive the builder and its trees.
  RowBuilder(const std::vector<Field>& fields, std::span<const ColumnUse> uses,
             std::vector<Leaf>& leaves, ClaimingPool& pool)
      : pool_(pool) {
    for (size_t number = 0; number < fields.size(); ++number) {
      columns_.push_back(uses[number] == ColumnUse::unread
                             ? Node{&fields[number]}
                             : plan(fields[number], uses[number], leaves));
    }
  }

  RowSize build(std::span<ColumnCursor> cursors, FieldTree& tree, std::vector<SourceSpan>& spans) {
    cursors_ = cursors;
    tree_ = &tree;
    spans_ = &spans;
    spans.clear();
    size_ = {};
    tree.clear();
    read_members(columns_, tree.root);
    return size_;
  }

 private:
  struct Node {
    const Field* field;
    size_t first_leaf = 0;
    size_t leaves = 0;  // Zero for a column that is not read.
    std::vector<Node> children = {};
    bool is_object_map = false;
  };

  static Node plan(const Field& field, ColumnUse use, std::vector<Leaf>& leaves) {
    Node node{&field, leaves.size()};
    if (field.is_leaf()) leaves.push_back({&field});
    for (const Field& child : field.children) node.children.push_back(plan(child, use, leaves));
    node.leaves = leaves.size() - node.first_leaf;
    if (node.leaves == 0) throw std::domain_error("a group of its schema has no column");
    node.is_object_map = use == ColumnUse::read && field.field->type()->id() == arrow::Type::MAP &&
                         node.children.at(0).children.size() == 2;
    return node;
  }

  // The claim stays at the size of the largest row so far.
  void count(uint64_t bytes, uint64_t values) {
    size_.bytes += bytes;
    size_.values += values;
    const uint64_t memory = 2 * size_.bytes + FieldTree::kMemoryPerValue * size_.values;
    if (memory <= claimed_) return;
    pool_.outside += static_cast<int64_t>(memory - std::exchange(claimed_, memory));
    PARQUET_THROW_NOT_OK(pool_.claim(0));
  }

  void read_members(const std::vector<Node>& members, FieldValue& object) {
    object.type = FieldValue::Type::object;
    object.items.reserve(members.size());
    for (const Node& member : members) {
      object.items.push_back(read(member));
      object.items.back().key = member.field->field->name();
      object.items.back().is_padding = object.items.back().type == FieldValue::Type::null;
    }
  }

  // The first leaf below a node tells whether it is null, and for a list whether it goes on.
  FieldValue read(const Node& node) {
    count(1, 1);
    if (node.leaves == 0) return {FieldValue::Type::unread};
    const Field& field = *node.field;
    ColumnCursor& cursor = cursors_[node.first_leaf];
    FieldValue value;
    if (field.is_leaf()) {
      value = cursor.take().value_or(value);
      count(value.text.size(), 0);
      const std::optional<FilePlace> place = cursor.place_of(value);
      value.text = tree_->keep(value.text);
      if (place) {
        count(0, 1);
        spans_->push_back({value.text, *place});
      }
      return value;
    }
    const bool is_list = field.field->type()->id() != arrow::Type::STRUCT;
    if (const int lacking = field.level_info.def_level - cursor.definition(); lacking > 0) {
      for (ColumnCursor& leaf : cursors_.subspan(node.first_leaf, node.leaves)) leaf.take();
      if (is_list && lacking == 1) value.type = FieldValue::Type::list;
    } else if (is_list) {
      value.type = FieldValue::Type::list;
      while (value.items.empty() || cursor.repetition() == field.level_info.rep_level) {
        value.items.push_back(read(node.children.at(0)));
      }
    } else {
      read_members(node.children, value);
    }
    if (node.is_object_map && value.type == FieldValue::Type::list)
      turn_entries_into_members(value);
    return value;
  }

  ClaimingPool& pool_;
  std::vector<Node> columns_;
  uint64_t claimed_ = 0;

  // Of the row that is being built.
  std::span<ColumnCursor> cursors_;
  FieldTree* tree_ = nullptr;
  std::vector<SourceSpan>* spans_ = nullptr;
  RowSize size_;
};

}  // namespace tokenmill
