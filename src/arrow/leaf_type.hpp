#pragma once

#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>
#include <parquet/exception.h>
#include <parquet/schema.h>

#include "arrow/value_text.hpp"
#include "core/float_text.hpp"
#include "input/field_value.hpp"

namespace tokenmill {

/// What the stored values of a Parquet column mean, by its physical and logical type.
class LeafType {
 public:
  using Type = FieldValue::Type;

  /// Parquet has no type for durations, so only the Arrow schema in the file tells them from
  /// integers.
  LeafType(const parquet::ColumnDescriptor& column, bool is_duration)
      : logical_(column.logical_type()),
        type_(is_duration ? Type::unsupported : type_of(column)),
        length_(column.type_length()),
        scale_(static_cast<size_t>(std::max(column.type_scale(), 0))),
        name_(is_duration ? "a duration" : name_of(column)) {}

  [[nodiscard]] Type type() const { return type_; }
  /// For messages about an unsupported type.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// One of these for each physical type. The text lasts until the next call.
  FieldValue value_of(bool flag) { return {type_, {}, flag ? "true" : "false"}; }
  FieldValue value_of(float number) { return value_of(static_cast<double>(number)); }
  FieldValue value_of(double number) {
    return with_text(std::isnan(number) ? "NaN" : python_float(number));
  }
  FieldValue value_of(int32_t number) {
    return value_of(is_unsigned() ? int64_t{static_cast<uint32_t>(number)} : int64_t{number});
  }
  FieldValue value_of(int64_t number) { return with_text(integer_text(number)); }
  FieldValue value_of(const parquet::Int96& old_timestamp) {
    const auto [low, high, julian_day] = old_timestamp.value;
    return with_text(timestamp_text(int64_t{julian_day} - parquet::kJulianToUnixEpochDays,
                                    static_cast<int64_t>(uint64_t{high} << 32U | low), false));
  }
  FieldValue value_of(const parquet::ByteArray& bytes) {
    if (type_ == Type::string || type_ == Type::json || type_ == Type::bytes) {
      return {type_, {}, std::string_view(bytes)};
    }
    if (!logical_->is_decimal()) return with_text({});
    const auto number =
        arrow::Decimal256::FromBigEndian(bytes.ptr, static_cast<int32_t>(bytes.len));
    return with_text(number.ok() ? std::optional(decimal_text(number->ToIntegerString(), scale_))
                                 : std::nullopt);
  }
  FieldValue value_of(const parquet::FixedLenByteArray& bytes) {
    if (logical_->is_float16()) {
      return value_of(arrow::util::Float16::FromLittleEndian(bytes.ptr).ToDouble());
    }
    return value_of(parquet::ByteArray(static_cast<uint32_t>(length_), bytes.ptr));
  }

 private:
  static Type type_of(const parquet::ColumnDescriptor& column) {
    const parquet::LogicalType& logical = *column.logical_type();
    if (logical.is_null()) return Type::null;
    if (logical.is_JSON()) return Type::json;
    if (logical.is_int()) return Type::integer;
    if (logical.is_float16()) return Type::real;
    if (logical.is_decimal()) return column.type_scale() > 0 ? Type::real : Type::integer;
    if (logical.is_string() || logical.is_enum() || logical.is_date() || logical.is_time() ||
        logical.is_timestamp()) {
      return Type::string;
    }
    if (!logical.is_none()) return Type::unsupported;
    switch (column.physical_type()) {
      case parquet::Type::BOOLEAN:
        return Type::boolean;
      case parquet::Type::INT32:
      case parquet::Type::INT64:
        return Type::integer;
      case parquet::Type::FLOAT:
      case parquet::Type::DOUBLE:
        return Type::real;
      case parquet::Type::INT96:
        return Type::string;
      case parquet::Type::BYTE_ARRAY:
        return Type::bytes;
      default:
        return Type::unsupported;
    }
  }

  static std::string name_of(const parquet::ColumnDescriptor& column) {
    const parquet::LogicalType& logical = *column.logical_type();
    if (logical.is_date() || logical.is_time() || logical.is_timestamp()) {
      return "a date or time out of range";
    }
    return "Parquet's type " +
           (logical.is_none() ? TypeToString(column.physical_type()) : logical.ToString());
  }

  [[nodiscard]] bool is_unsigned() const {
    return logical_->is_int() &&
           !static_cast<const parquet::IntLogicalType&>(*logical_).is_signed();
  }

  static int64_t nanoseconds_in(parquet::LogicalType::TimeUnit::unit unit) {
    if (unit == parquet::LogicalType::TimeUnit::MILLIS) return 1'000'000;
    return unit == parquet::LogicalType::TimeUnit::MICROS ? 1000 : 1;
  }

  [[nodiscard]] std::optional<std::string> integer_text(int64_t number) const {
    if (logical_->is_decimal()) return decimal_text(std::to_string(number), scale_);
    if (logical_->is_date()) return date_text(number);
    if (logical_->is_time()) {
      const int64_t unit =
          nanoseconds_in(static_cast<const parquet::TimeLogicalType&>(*logical_).time_unit());
      if (number < 0 || number > kNanosecondsPerDay / unit) return {};
      return time_text(number * unit);
    }
    if (logical_->is_timestamp()) {
      const auto& timestamp = static_cast<const parquet::TimestampLogicalType&>(*logical_);
      return instant_text(number, nanoseconds_in(timestamp.time_unit()),
                          timestamp.is_adjusted_to_utc());
    }
    return is_unsigned() ? std::to_string(static_cast<uint64_t>(number)) : std::to_string(number);
  }

  FieldValue with_text(std::optional<std::string> text) {
    if (!text || type_ == Type::unsupported) return {Type::unsupported, {}, name_};
    text_ = std::move(*text);
    return {type_, {}, text_};
  }

  std::shared_ptr<const parquet::LogicalType> logical_;
  Type type_;
  int length_;
  size_t scale_;
  std::string name_;
  std::string text_;
};

}  // namespace tokenmill
