#pragma once

#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>

#include <array>
#include <variant>

#include "arrow/arrow_host.hpp"
#include "arrow/leaf_type.hpp"
#include "arrow/page_locator.hpp"

namespace tokenmill {

/// A leaf of the schema, and the element wanted of each list above it.
struct Leaf {
  const parquet::arrow::SchemaField* field = nullptr;
  std::vector<uint64_t> indices = {};
  int16_t in_list = 0;  // From this definition level on, the innermost list has the element.
};

/// Goes through a column's levels and values, which are decoded a few at a time from one page.
class ColumnCursor {
 public:
  /// `locator` is null, or the page reader of `reader`.
  ColumnCursor(const Leaf& leaf, LeafType type, std::shared_ptr<parquet::ColumnReader> reader,
               ClaimingPool& pool, const PageLocator* locator = nullptr)
      : leaf_(leaf),
        type_(std::move(type)),
        pool_(pool),
        reader_(std::move(reader)),
        locator_(locator),
        defined_(reader_->descr()->max_definition_level()),
        indices_(leaf.indices.size()),
        values_(batch_for(reader_->type())) {}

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
    return std::visit(
        [&](const auto& batch) -> FieldValue { return type_.value_of(batch.values[value_++]); },
        values_);
  }

  /// Where the file has the value that `take` has just given.
  [[nodiscard]] std::optional<FilePlace> place_of(const FieldValue& value) const {
    return locator_ != nullptr ? locator_->place_of(value.text) : std::nullopt;
  }

 private:
  static constexpr int64_t kBatch = 32;

  template <class Physical>
  struct Batch {
    using Reader = parquet::TypedColumnReader<Physical>;
    std::array<typename Physical::c_type, kBatch> values{};
  };
  using AnyBatch = std::variant<Batch<parquet::BooleanType>, Batch<parquet::Int32Type>,
                                Batch<parquet::Int64Type>, Batch<parquet::Int96Type>,
                                Batch<parquet::FloatType>, Batch<parquet::DoubleType>,
                                Batch<parquet::ByteArrayType>, Batch<parquet::FLBAType>>;

  static AnyBatch batch_for(parquet::Type::type physical) {
    switch (physical) {
      case parquet::Type::BOOLEAN:
        return Batch<parquet::BooleanType>();
      case parquet::Type::INT32:
        return Batch<parquet::Int32Type>();
      case parquet::Type::INT64:
        return Batch<parquet::Int64Type>();
      case parquet::Type::INT96:
        return Batch<parquet::Int96Type>();
      case parquet::Type::FLOAT:
        return Batch<parquet::FloatType>();
      case parquet::Type::DOUBLE:
        return Batch<parquet::DoubleType>();
      case parquet::Type::BYTE_ARRAY:
        return Batch<parquet::ByteArrayType>();
      case parquet::Type::FIXED_LEN_BYTE_ARRAY:
        return Batch<parquet::FLBAType>();
      default:
        throw std::domain_error("a column has no physical type");
    }
  }

  std::string_view keep(std::string_view text) {
    if (text.size() > kept_.capacity()) {
      PARQUET_THROW_NOT_OK(pool_.claim(static_cast<int64_t>(3 * text.size())));
    }
    return kept_.assign(text);
  }

  bool has_level() {
    if (level_ < levels_) return true;
    const auto read = [&]<class Values>(Values& batch) -> int64_t {
      int64_t count = 0;
      return static_cast<typename Values::Reader&>(*reader_).ReadBatch(
          kBatch, definitions_.data(), repetitions_.data(), batch.values.data(), &count);
    };
    level_ = value_ = 0;
    levels_ = static_cast<size_t>(std::visit(read, values_));
    return levels_ > 0;
  }

  const Leaf& leaf_;
  LeafType type_;
  ClaimingPool& pool_;
  std::shared_ptr<parquet::ColumnReader> reader_;
  const PageLocator* locator_;
  int16_t defined_;
  std::vector<uint64_t> indices_;
  std::array<int16_t, kBatch> definitions_{};
  std::array<int16_t, kBatch> repetitions_{};
  AnyBatch values_;
  size_t levels_ = 0;
  size_t level_ = 0;
  size_t value_ = 0;
  std::string kept_;
};

}  // namespace tokenmill
