#pragma once

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>

#include <array>
#include <charconv>

#include "arrow/arrow_host.hpp"

namespace tokenmill {

inline FieldValue::Type value_type_of(const arrow::DataType& type) {
  using enum FieldValue::Type;
  if (type.id() == arrow::Type::BOOL) return boolean;
  if (arrow::is_integer(type.id())) return integer;
  if (arrow::is_floating(type.id())) return real;
  return arrow::is_string(type.id()) ? string : bytes;
}

/// A leaf of the schema, and the element wanted of each list above it.
struct Leaf {
  const parquet::arrow::SchemaField* field = nullptr;
  std::vector<uint64_t> indices = {};
  int16_t in_list = 0;  // From this definition level on, the innermost list has the element.
};

/// Goes through a column's levels and values, which are decoded a few at a time from one page.
class ColumnCursor {
 public:
  ColumnCursor(const Leaf& leaf, std::shared_ptr<parquet::ColumnReader> reader, ClaimingPool& pool)
      : leaf_(leaf),
        pool_(pool),
        reader_(std::move(reader)),
        type_(value_type_of(*leaf.field->field->type())),
        defined_(reader_->descr()->max_definition_level()),
        indices_(leaf.indices.size()) {}

  /// The wanted element of the next row. Unset if a list is too short.
  std::optional<FieldValue> next_row() {
    if (leaf_.indices.empty()) return take();
    std::optional<FieldValue> found;
    std::fill(indices_.begin(), indices_.end(), 0);
    for (;;) {
      const std::optional<FieldValue> value = take();
      // The end of the row may show only on the next page.
      if (value && indices_ == leaf_.indices) found = {value->type, {}, keep(value->text)};
      if (!has_level() || repetitions_[level_] == 0) return found;
      const auto depth = static_cast<size_t>(repetitions_[level_]);
      ++indices_.at(depth - 1);
      std::fill(indices_.begin() + static_cast<ptrdiff_t>(depth), indices_.end(), 0);
    }
  }

  /// The levels of the next value, which `take` passes.
  int16_t definition() {
    if (!has_level()) throw std::domain_error("a column has fewer rows than its row group");
    return definitions_[level_];
  }
  int16_t repetition() { return has_level() ? repetitions_[level_] : int16_t{0}; }

  /// The next value, whose text lasts until the next call.
  std::optional<FieldValue> take() {
    const int16_t defined = definition();
    ++level_;
    if (defined < leaf_.in_list) return {};
    if (defined < defined_) return FieldValue();
    const std::string_view text = text_at(value_++);
    const bool is_finite = type_ != FieldValue::Type::real || text.find('n') == text.npos;
    return is_finite ? FieldValue{type_, {}, text} : FieldValue();
  }

 private:
  static constexpr int64_t kBatch = 32;

  std::string_view text_at(size_t at) {
    switch (reader_->type()) {
      case parquet::Type::BYTE_ARRAY:
        return std::string_view(texts_[at]);
      case parquet::Type::BOOLEAN:
        return flags_[at] ? "true" : "false";
      case parquet::Type::INT32:
        return spell(narrow_[at]);
      case parquet::Type::INT64:
        return spell(wide_[at]);
      default:
        return spell(reader_->type() == parquet::Type::FLOAT ? floats_[at] : doubles_[at],
                     std::chars_format::scientific);
    }
  }

  template <class... Number>
  std::string_view spell(Number... number) {
    return {digits_.data(), std::to_chars(digits_.begin(), digits_.end(), number...).ptr};
  }

  int64_t read_levels() {
    switch (reader_->type()) {
      case parquet::Type::BYTE_ARRAY:
        return read_batch<parquet::ByteArrayReader>(texts_.data());
      case parquet::Type::BOOLEAN:
        return read_batch<parquet::BoolReader>(flags_.data());
      case parquet::Type::INT32:
        return read_batch<parquet::Int32Reader>(narrow_.data());
      case parquet::Type::INT64:
        return read_batch<parquet::Int64Reader>(wide_.data());
      case parquet::Type::FLOAT:
        return read_batch<parquet::FloatReader>(floats_.data());
      case parquet::Type::DOUBLE:
        return read_batch<parquet::DoubleReader>(doubles_.data());
      default:
        throw std::invalid_argument("a column of fixed-size bytes cannot be read; leave it out");
    }
  }

  template <class Reader, class T>
  int64_t read_batch(T* values) {
    int64_t count = 0;
    return static_cast<Reader&>(*reader_).ReadBatch(kBatch, definitions_.data(),
                                                    repetitions_.data(), values, &count);
  }

  std::string_view keep(std::string_view text) {
    if (text.size() > kept_.capacity()) {
      PARQUET_THROW_NOT_OK(pool_.claim(static_cast<int64_t>(3 * text.size())));
    }
    return kept_.assign(text);
  }

  bool has_level() {
    if (level_ < levels_) return true;
    level_ = value_ = 0;
    levels_ = static_cast<size_t>(read_levels());
    return levels_ > 0;
  }

  const Leaf& leaf_;
  ClaimingPool& pool_;
  std::shared_ptr<parquet::ColumnReader> reader_;
  FieldValue::Type type_;
  int16_t defined_;
  std::vector<uint64_t> indices_;
  std::array<int16_t, kBatch> definitions_{};
  std::array<int16_t, kBatch> repetitions_{};
  std::array<parquet::ByteArray, kBatch> texts_{};
  std::array<int32_t, kBatch> narrow_{};
  std::array<int64_t, kBatch> wide_{};
  std::array<bool, kBatch> flags_{};
  std::array<float, kBatch> floats_{};
  std::array<double, kBatch> doubles_{};
  size_t levels_ = 0;
  size_t level_ = 0;
  size_t value_ = 0;
  std::string kept_;
  std::array<char, 32> digits_{};
};

}  // namespace tokenmill
