#include <arrow/api.h>
#include <arrow/io/interfaces.h>
#include <parquet/arrow/writer.h>

#include <bit>
#include <exception>
#include <stdexcept>
#include <utility>

#include "export/formats/parquet_plugin.hpp"

namespace tokenmill {
namespace {

// Arrow expects a status, so what the program's callback throws waits here meanwhile.
class HostOutput final : public arrow::io::OutputStream {
 public:
  explicit HostOutput(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return size_; }

  using arrow::io::OutputStream::Write;
  arrow::Status Write(const void* data, int64_t size) override {
    try {
      write_({static_cast<const char*>(data), static_cast<size_t>(size)});
      size_ += size;
      return arrow::Status::OK();
    } catch (...) {
      thrown_ = std::current_exception();
      return arrow::Status::Cancelled("");
    }
  }

  void check(const arrow::Status& status) const {
    if (thrown_) std::rethrow_exception(thrown_);
    if (!status.ok()) throw std::runtime_error("cannot write Parquet: " + status.ToString());
  }

 private:
  std::function<void(std::string_view)> write_;
  int64_t size_ = 0;
  std::exception_ptr thrown_ = nullptr;
};

std::shared_ptr<arrow::DataType> arrow_type_of(KeptValue::Type type) {
  switch (type) {
    case KeptValue::Type::boolean:
      return arrow::boolean();
    case KeptValue::Type::integer:
      return arrow::int64();
    case KeptValue::Type::real:
      return arrow::float64();
    case KeptValue::Type::bytes:
      return arrow::binary();
    default:
      return arrow::utf8();
  }
}

arrow::Status append_value(arrow::ArrayBuilder& column, const KeptValue& value) {
  switch (value.type) {
    case KeptValue::Type::null:
      return column.AppendNull();
    case KeptValue::Type::boolean:
      return static_cast<arrow::BooleanBuilder&>(column).Append(value.bits != 0);
    case KeptValue::Type::integer:
      return static_cast<arrow::Int64Builder&>(column).Append(std::bit_cast<int64_t>(value.bits));
    case KeptValue::Type::real:
      return static_cast<arrow::DoubleBuilder&>(column).Append(std::bit_cast<double>(value.bits));
    default:
      return static_cast<arrow::BinaryBuilder&>(column).Append(value.text);
  }
}

class ArrowParquetWriter final : public ParquetWriter {
 public:
  ArrowParquetWriter(const ParquetColumns& columns,
                     const std::function<void(std::string_view)>& write)
      : output_(std::make_shared<HostOutput>(write)), lists_(columns.lists.size()) {
    arrow::FieldVector fields;
    for (const std::string& name : columns.lists)
      fields.push_back(arrow::field(name, arrow::list(arrow::int32())));
    for (const auto& [name, type] : columns.scalars)
      fields.push_back(arrow::field(name, arrow_type_of(type)));
    const auto schema = arrow::schema(std::move(fields));

    // Ids are too varied for a dictionary, and their statistics help no query.
    parquet::WriterProperties::Builder properties;
    arrow::MemoryPool* pool = arrow::system_memory_pool();
    properties.memory_pool(pool)->compression(arrow::Compression::ZSTD)->disable_dictionary();
    for (const std::string& name : columns.lists)
      properties.disable_statistics(name + ".list.element");
    rows_ = checked(arrow::RecordBatchBuilder::Make(schema, pool));
    file_ = checked(parquet::arrow::FileWriter::Open(*schema, pool, output_, properties.build()));
  }

  void add_list(size_t list, std::span<const int32_t> values) override {
    auto* column = rows_->GetFieldAs<arrow::ListBuilder>(static_cast<int>(list));
    output_->check(column->Append());
    output_->check(static_cast<arrow::Int32Builder*>(column->value_builder())
                       ->AppendValues(values.data(), std::ssize(values)));
  }

  void add_scalar(size_t scalar, const KeptValue& value) override {
    output_->check(append_value(*rows_->GetField(static_cast<int>(lists_ + scalar)), value));
  }

  void end_row_group() override {
    const auto batch = checked(rows_->Flush());
    output_->check(file_->NewRowGroup());
    for (const auto& column : batch->columns()) output_->check(file_->WriteColumnChunk(*column));
  }

  void close() override { output_->check(file_->Close()); }

 private:
  template <class T>
  T checked(arrow::Result<T> result) const {
    output_->check(result.status());
    return std::move(result).ValueUnsafe();
  }

  std::shared_ptr<HostOutput> output_;
  size_t lists_;
  std::unique_ptr<arrow::RecordBatchBuilder> rows_;
  std::unique_ptr<parquet::arrow::FileWriter> file_;
};

}  // namespace
}  // namespace tokenmill

extern "C" void tokenmill_create_parquet(const tokenmill::ParquetColumns& columns,
                                         const std::function<void(std::string_view)>& write,
                                         std::unique_ptr<tokenmill::ParquetWriter>& writer) {
  writer = std::make_unique<tokenmill::ArrowParquetWriter>(columns, write);
}
