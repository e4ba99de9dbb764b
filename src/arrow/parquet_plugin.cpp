#include <arrow/type.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <cstring>
#include <optional>
#include <set>

#include "arrow/row_builder.hpp"

namespace tokenmill {
namespace {

using parquet::arrow::SchemaField;

Leaf leaf_at(const std::vector<SchemaField>& columns, std::span<const uint64_t> steps) {
  Leaf leaf{&columns.at(steps.front())};
  for (const uint64_t step : steps.subspan(1)) {
    const bool is_list = leaf.field->field->type()->id() != arrow::Type::STRUCT;
    if (is_list) {
      leaf.indices.push_back(step);
      leaf.in_list = leaf.field->level_info.def_level;
    }
    leaf.field = &leaf.field->children.at(is_list ? 0 : step);
  }
  return leaf;
}

class ArrowParquetFile final : public ParquetFile {
 public:
  explicit ArrowParquetFile(const ParquetHost& host) : calls_(host) {
    calls_.guarded([&] {
      claim_for_footer();
      properties_.enable_buffered_stream();
      properties_.set_buffer_size(int64_t{64} * 1024);
      properties_.set_page_checksum_verification(true);
      reader_ = parquet::ParquetFileReader::Open(file_, properties_);
      metadata_ = reader_->metadata();
      for (int group = 0; group < metadata_->num_row_groups(); ++group) {
        const int64_t rows = metadata_->RowGroup(group)->num_rows();
        if (rows < 0 || rows >= int64_t{1} << 40U)
          throw std::domain_error("a count of rows is wrong");
        starts_.push_back(starts_.back() + static_cast<uint64_t>(rows));
      }
    });
  }

  [[nodiscard]] std::vector<uint64_t> group_starts() const override { return starts_; }

  Column schema() override {
    Column top{"", FieldValue::Type::object, "", {}};
    calls_.guarded([&] {
      PARQUET_THROW_NOT_OK(parquet::arrow::SchemaManifest::Make(
          metadata_->schema(), nullptr, parquet::default_arrow_reader_properties(), &manifest_));
      find_durations();
      for (const SchemaField& field : manifest_.schema_fields) {
        top.children.push_back(column_of(field));
      }
    });
    return top;
  }

  uint64_t select_scalars(std::span<const ColumnSteps> scalars) override {
    for (const ColumnSteps& steps : scalars) {
      leaves_.push_back(leaf_at(manifest_.schema_fields, steps));
    }
    scalars_.resize(scalars.size());
    return bytes_in_leaves();
  }

  uint64_t select_columns(std::span<const ColumnUse> uses) override {
    rows_.emplace(manifest_.schema_fields, uses, leaves_, pool_);
    return bytes_in_leaves();
  }

  std::vector<ByteRange> chunks_of(size_t group) override {
    std::vector<ByteRange> chunks;
    calls_.guarded([&] {
      const auto described = metadata_->RowGroup(static_cast<int>(group));
      for (const Leaf& leaf : leaves_) {
        const auto chunk = described->ColumnChunk(leaf.field->column_index);
        const auto start = static_cast<uint64_t>(PageLocator::start_of(*chunk));
        chunks.push_back({start, start + static_cast<uint64_t>(chunk->total_compressed_size())});
      }
    });
    return chunks;
  }

  void open_group(size_t group) override {
    cursors_.clear();
    calls_.guarded([&] {
      const auto reader = reader_->RowGroup(static_cast<int>(group));
      for (const Leaf& leaf : leaves_) {
        const int column = leaf.field->column_index;
        const parquet::ColumnDescriptor* const described = metadata_->schema()->Column(column);
        if (!calls_.host.wants_spans || described->physical_type() != parquet::Type::BYTE_ARRAY) {
          cursors_.emplace_back(leaf, type_of(*leaf.field), reader->Column(column), pool_);
          continue;
        }
        auto pages = std::make_unique<PageLocator>(file_, *metadata_, static_cast<int>(group),
                                                   column, properties_, pool_);
        const PageLocator* const locator = pages.get();
        cursors_.emplace_back(leaf, type_of(*leaf.field),
                              parquet::ColumnReader::Make(described, std::move(pages), &pool_),
                              pool_, locator);
      }
    });
  }

  std::span<const std::optional<FieldValue>> next_scalars() override {
    calls_.guarded([&] {
      for (size_t i = 0; i < scalars_.size(); ++i) scalars_[i] = cursors_[i].next_row();
    });
    return scalars_;
  }

  RowSize next_row(FieldTree& tree, std::vector<SourceSpan>& spans) override {
    RowSize size;
    calls_.guarded([&] { size = rows_.value().build(cursors_, tree, spans); });
    return size;
  }

 private:
  // The Arrow schema is optional, so a file whose copy of it cannot be read is still sound.
  void find_durations() {
    parquet::arrow::SchemaManifest stored;
    if (!parquet::arrow::SchemaManifest::Make(metadata_->schema(), metadata_->key_value_metadata(),
                                              parquet::default_arrow_reader_properties(), &stored)
             .ok()) {
      return;
    }
    for (const auto& [column, field] : stored.column_index_to_field) {
      if (field->field->type()->id() == arrow::Type::DURATION) durations_.insert(column);
    }
  }

  [[nodiscard]] LeafType type_of(const SchemaField& leaf) const {
    return {*metadata_->schema()->Column(leaf.column_index),
            durations_.contains(leaf.column_index)};
  }

  [[nodiscard]] Column column_of(const SchemaField& field) const {
    const arrow::DataType& type = *field.field->type();
    Column column{field.field->name(), FieldValue::Type::list, type.ToString(), {}};
    column.is_map = type.id() == arrow::Type::MAP;
    if (type.id() == arrow::Type::STRUCT) column.type = FieldValue::Type::object;
    if (field.is_leaf()) {
      const LeafType leaf = type_of(field);
      column.type = leaf.type();
      if (column.type == FieldValue::Type::unsupported) column.type_name = leaf.name();
    }
    for (const SchemaField& child : field.children) column.children.push_back(column_of(child));
    return column;
  }

  uint64_t bytes_in_leaves() {
    uint64_t bytes = 0;
    calls_.guarded([&] {
      for (int number = 0; number < metadata_->num_row_groups(); ++number) {
        const auto group = metadata_->RowGroup(number);
        for (const Leaf& leaf : leaves_) {
          const auto chunk = group->ColumnChunk(leaf.field->column_index);
          bytes += static_cast<uint64_t>(
              std::clamp<int64_t>(chunk->total_uncompressed_size(), 0, int64_t{1} << 40U));
        }
      }
    });
    return bytes;
  }

  // Parsed, a footer takes up to twenty times its size.
  void claim_for_footer() {
    std::array<char, 8> tail{};
    const uint64_t size = calls_.host.file_size;
    if (size >= 12)
      PARQUET_THROW_NOT_OK(calls_.run([&] { calls_.host.read(size - tail.size(), tail); }));
    if (std::string_view(tail.data() + 4, 3) != "PAR")
      throw std::domain_error("it has no footer, so it is cut short");
    uint32_t footer = 0;
    std::memcpy(&footer, tail.data(), sizeof footer);
    pool_.outside = 20 * static_cast<int64_t>(std::min<uint64_t>(footer, size));
    PARQUET_THROW_NOT_OK(pool_.claim(0));
  }

  Calls calls_;
  ClaimingPool pool_{calls_};
  parquet::ReaderProperties properties_{&pool_};
  std::shared_ptr<HostFile> file_ = std::make_shared<HostFile>(calls_, pool_);
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  parquet::arrow::SchemaManifest manifest_;
  std::set<int> durations_;  // Their column indexes.
  std::vector<uint64_t> starts_{0};
  std::vector<Leaf> leaves_;
  std::vector<ColumnCursor> cursors_;
  std::optional<RowBuilder> rows_;
  std::vector<std::optional<FieldValue>> scalars_;
};

}  // namespace
}  // namespace tokenmill

extern "C" void tokenmill_open_parquet(const tokenmill::ParquetHost& host,
                                       std::unique_ptr<tokenmill::ParquetFile>& file) {
  file = std::make_unique<tokenmill::ArrowParquetFile>(host);
}
