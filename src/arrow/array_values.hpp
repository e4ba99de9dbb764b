#pragma once

#include <arrow/api.h>
#include <arrow/extension_type.h>
#include <arrow/util/float16.h>
#include <arrow/visit_array_inline.h>

#include <cmath>
#include <functional>
#include <string>

#include "arrow/map_members.hpp"
#include "arrow/value_text.hpp"
#include "core/float_text.hpp"
#include "input/columnar/arrow_plugin.hpp"

// The values of Arrow's arrays, with the types and the text that the same values have in Parquet.

namespace tokenmill {

inline bool is_json_type(const arrow::DataType& type) {
  return type.id() == arrow::Type::EXTENSION &&
         static_cast<const arrow::ExtensionType&>(type).extension_name() == "arrow.json";
}

inline Column column_of(const std::string& name, const arrow::DataType& type) {
  using enum FieldValue::Type;
  const arrow::Type::type id = type.id();
  if (id == arrow::Type::DICTIONARY) {
    return column_of(name, *static_cast<const arrow::DictionaryType&>(type).value_type());
  }
  if (id == arrow::Type::EXTENSION && !is_json_type(type)) {
    return column_of(name, *static_cast<const arrow::ExtensionType&>(type).storage_type());
  }
  Column column{name, unsupported, type.ToString(), {}, id == arrow::Type::MAP};
  if (id == arrow::Type::NA) column.type = null;
  if (id == arrow::Type::BOOL) column.type = boolean;
  if (id == arrow::Type::EXTENSION) column.type = json;
  if (arrow::is_integer(id)) column.type = integer;
  if (arrow::is_floating(id) || arrow::is_decimal(id)) column.type = real;
  if (arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id)) column.type = bytes;
  if (arrow::is_string(id) || id == arrow::Type::STRING_VIEW || arrow::is_temporal(id))
    column.type = string;
  if (id == arrow::Type::STRUCT) column.type = object;
  if (arrow::is_list_like(id) || arrow::is_list_view(id)) column.type = list;
  if (column.type != object && column.type != list) return column;
  for (const auto& child : type.fields())
    column.children.push_back(column_of(child->name(), *child->type()));
  return column;
}

/// Reads one element of an array into a value tree. Strings are not copied.
class ArrayValue {
 public:
  struct Context {
    FieldTree& tree;
    ColumnUse use;
    /// Is told of each value, with its text, before it is added.
    std::function<void(std::string_view)> note;
  };

  static FieldValue read(const arrow::Array& array, int64_t index, const Context& context) {
    ArrayValue visitor(index, context);
    if (!array.IsNull(index) && !arrow::VisitArrayInline(array, &visitor).ok()) {
      visitor.value_ = {Type::unsupported, {}, "a type of a later Arrow"};
    }
    context.note(visitor.value_.text);
    return std::move(visitor.value_);
  }

  template <class Array>
  arrow::Status Visit(const Array& array) {
    visit(array);
    return arrow::Status::OK();
  }

 private:
  using Type = FieldValue::Type;

  ArrayValue(int64_t index, const Context& context) : index_(index), context_(context) {}

  void set(Type type, const std::optional<std::string>& text) {
    value_ = {text ? type : Type::unsupported,
              {},
              context_.tree.keep(text.value_or("a date or time out of range"))};
  }

  void set_real(double number) {
    set(Type::real, std::isnan(number) ? "NaN" : python_float(number));
  }

  static int64_t nanoseconds_in(arrow::TimeUnit::type unit) {
    constexpr std::array<int64_t, 4> kUnits{kNanosecondsPerSecond, 1'000'000, 1000, 1};
    return kUnits.at(unit);
  }

  template <class Array>
  void visit(const Array& array) {
    using Kind = typename Array::TypeClass;
    const auto& type = static_cast<const Kind&>(*array.type());
    if constexpr (std::is_same_v<Kind, arrow::NullType>) {
      value_ = {};
    } else if constexpr (std::is_same_v<Kind, arrow::BooleanType>) {
      value_ = {Type::boolean, {}, array.Value(index_) ? "true" : "false"};
    } else if constexpr (arrow::is_integer_type<Kind>::value) {
      set(Type::integer, std::to_string(array.Value(index_)));
    } else if constexpr (std::is_same_v<Kind, arrow::HalfFloatType>) {
      set_real(arrow::util::Float16::FromBits(array.Value(index_)).ToDouble());
    } else if constexpr (arrow::is_floating_type<Kind>::value) {
      set_real(array.Value(index_));
    } else if constexpr (arrow::is_decimal_type<Kind>::value) {
      const typename arrow::TypeTraits<Kind>::CType number(array.GetValue(index_));
      set(type.scale() > 0 ? Type::real : Type::integer,
          decimal_text(number.ToIntegerString(),
                       static_cast<size_t>(std::clamp(type.scale(), 0, 100))));
    } else if constexpr (arrow::is_base_binary_type<Kind>::value ||
                         arrow::is_binary_view_like_type<Kind>::value) {
      value_ = {Kind::is_utf8 ? Type::string : Type::bytes, {}, array.GetView(index_)};
    } else if constexpr (std::is_same_v<Kind, arrow::Date32Type>) {
      set(Type::string, date_text(array.Value(index_)));
    } else if constexpr (std::is_same_v<Kind, arrow::Date64Type>) {
      set(Type::string, date_text(array.Value(index_) / 86'400'000));
    } else if constexpr (arrow::is_time_type<Kind>::value) {
      set(Type::string, time_text(array.Value(index_) * nanoseconds_in(type.unit())));
    } else if constexpr (std::is_same_v<Kind, arrow::TimestampType>) {
      set(Type::string,
          instant_text(array.Value(index_), nanoseconds_in(type.unit()), !type.timezone().empty()));
    } else if constexpr (arrow::is_list_like_type<Kind>::value ||
                         arrow::is_list_view_type<Kind>::value) {
      visit_list(*array.values(), array.value_offset(index_), array.value_length(index_));
      if (std::is_same_v<Kind, arrow::MapType> && context_.use == ColumnUse::read)
        turn_entries_into_members(value_);
    } else if constexpr (std::is_same_v<Kind, arrow::StructType>) {
      visit_struct(array);
    } else if constexpr (std::is_same_v<Kind, arrow::DictionaryType>) {
      value_ = read(*array.dictionary(), array.GetValueIndex(index_), context_);
    } else if constexpr (std::is_same_v<Kind, arrow::ExtensionType>) {
      value_ = read(*array.storage(), index_, context_);
      if (is_json_type(type)) value_.type = Type::json;
    } else {
      value_ = {Type::unsupported, {}, context_.tree.keep("Arrow's type " + type.ToString())};
    }
  }

  void visit_list(const arrow::Array& values, int64_t first, int64_t count) {
    value_.type = Type::list;
    for (int64_t i = 0; i < count; ++i) value_.items.push_back(read(values, first + i, context_));
  }

  void visit_struct(const arrow::StructArray& array) {
    value_.type = Type::object;
    for (int number = 0; number < array.num_fields(); ++number) {
      FieldValue& member = value_.items.emplace_back(read(*array.field(number), index_, context_));
      member.key = array.type()->field(number)->name();
      member.is_padding = member.type == Type::null;
    }
  }

  int64_t index_;
  const Context& context_;
  FieldValue value_;
};

}  // namespace tokenmill
