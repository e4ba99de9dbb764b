#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <utility>

#include "module.hpp"

namespace tokenmill {
namespace {

using parquet::arrow::SchemaField;
using Value = ParquetFile::Value;

// Arrow expects a status from its callbacks, so the host's exception waits here meanwhile.
struct Calls {
  explicit Calls(ParquetHost given) : host(std::move(given)) {}

  template <class Call>
  arrow::Status run(Call call) {
    try {
      call();
      return arrow::Status::OK();
    } catch (...) {
      thrown = std::current_exception();
      return arrow::Status::Cancelled("");
    }
  }

  ParquetHost host;
  std::exception_ptr thrown = nullptr;
};

class ClaimingPool final : public arrow::ProxyMemoryPool {
 public:
  explicit ClaimingPool(Calls& calls)
      : ProxyMemoryPool(arrow::system_memory_pool()), calls_(calls) {}

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    ARROW_RETURN_NOT_OK(claim(size));
    return ProxyMemoryPool::Allocate(size, alignment, out);
  }

  arrow::Status Reallocate(int64_t from, int64_t to, int64_t alignment, uint8_t** data) override {
    ARROW_RETURN_NOT_OK(claim(to));
    return ProxyMemoryPool::Reallocate(from, to, alignment, data);
  }

  arrow::Status claim(int64_t more) {
    return calls_.run(
        [&] { calls_.host.claim(static_cast<uint64_t>(outside + bytes_allocated() + more)); });
  }

  int64_t outside = 0;  // What Arrow takes from the heap itself.

 private:
  Calls& calls_;
};

class HostFile final : public arrow::io::RandomAccessFile {
 public:
  HostFile(Calls& calls, arrow::MemoryPool& pool) : calls_(calls), pool_(pool) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return at_; }
  arrow::Result<int64_t> GetSize() override { return size(); }

  arrow::Status Seek(int64_t offset) override {
    if (offset < 0 || offset > size()) return arrow::Status::IOError("an offset lies outside it");
    at_ = offset;
    return arrow::Status::OK();
  }

  arrow::Result<int64_t> Read(int64_t wanted, void* out) override {
    const int64_t count = std::clamp<int64_t>(wanted, 0, size() - at_);
    ARROW_RETURN_NOT_OK(calls_.run([&] {
      calls_.host.read(static_cast<uint64_t>(at_),
                       {static_cast<char*>(out), static_cast<size_t>(count)});
    }));
    at_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t wanted) override {
    const int64_t count = std::clamp<int64_t>(wanted, 0, size() - at_);
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer,
                          arrow::AllocateBuffer(count, &pool_));
    ARROW_RETURN_NOT_OK(Read(count, buffer->mutable_data()));
    return buffer;
  }

 private:
  [[nodiscard]] int64_t size() const { return static_cast<int64_t>(calls_.host.file_size); }

  Calls& calls_;
  arrow::MemoryPool& pool_;
  int64_t at_ = 0;
};

/// A leaf of the schema, and the element wanted of each list above it.
struct Leaf {
  int column = -1;
  std::vector<int64_t> indices;
  int16_t in_list = 0;  // From this definition level on, the innermost list has the element.
};

std::string paths_below(const SchemaField& field, const std::string& path) {
  if (field.is_leaf()) return '"' + path + '"';
  if (field.field->type()->id() != arrow::Type::STRUCT)
    return paths_below(field.children.at(0), path + "[0]");
  std::string paths;
  for (const SchemaField& child : field.children) {
    paths += (paths.empty() ? "" : ", ") + paths_below(child, path + "." + child.field->name());
  }
  return paths;
}

// Names are matched against the path's text, so a name may itself hold a dot.
bool find_leaf(const std::vector<SchemaField>& fields, std::string_view path, Leaf& leaf) {
  for (const SchemaField& candidate : fields) {
    if (!path.starts_with(candidate.field->name())) continue;
    std::string_view rest = path.substr(candidate.field->name().size());
    Leaf tried = leaf;
    const SchemaField* field = &candidate;
    while (!field->is_leaf() && field->field->type()->id() != arrow::Type::STRUCT) {
      const size_t close = rest.find_first_not_of("0123456789", 1);
      if (!rest.starts_with('[') || close < 2 || close > 18 || rest[close] != ']') break;
      tried.indices.push_back(std::stoll(std::string(rest.substr(1, close - 1))));
      tried.in_list = field->level_info.def_level;
      rest.remove_prefix(close + 1);
      field = &field->children.at(0);
    }
    tried.column = field->column_index;
    const bool is_struct = field->field->type()->id() == arrow::Type::STRUCT;
    if ((field->is_leaf() && rest.empty()) ||
        (is_struct && rest.starts_with('.') && find_leaf(field->children, rest.substr(1), tried))) {
      leaf = tried;
      return true;
    }
  }
  return false;
}

/// Goes through a column's levels and values, which are decoded a few at a time from one page.
class ColumnCursor {
 public:
  ColumnCursor(const Leaf& leaf, std::shared_ptr<parquet::ColumnReader> reader, ClaimingPool& pool)
      : leaf_(leaf),
        pool_(pool),
        reader_(std::move(reader)),
        defined_(reader_->descr()->max_definition_level()),
        indices_(leaf.indices.size()) {}

  Value next_row() {
    if (!has_level()) throw std::domain_error("a column has fewer rows than its row group");
    if (leaf_.indices.empty()) return take();
    Value found;
    std::fill(indices_.begin(), indices_.end(), 0);
    for (;;) {
      const Value value = take();
      // The end of the row may show only on the next page.
      if (indices_ == leaf_.indices) found = {value.kind, keep(value.text)};
      if (!has_level() || repetitions_[level_] == 0) return found;
      const auto depth = static_cast<size_t>(repetitions_[level_]);
      ++indices_.at(depth - 1);
      std::fill(indices_.begin() + static_cast<ptrdiff_t>(depth), indices_.end(), 0);
    }
  }

 private:
  static constexpr int64_t kBatch = 32;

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
    const parquet::Type::type type = reader_->type();
    levels_ = static_cast<size_t>(
        type == parquet::Type::BYTE_ARRAY ? read_batch<parquet::ByteArrayReader>(texts_.data())
        : type == parquet::Type::INT32    ? read_batch<parquet::Int32Reader>(narrow_.data())
                                          : read_batch<parquet::Int64Reader>(wide_.data()));
    return levels_ > 0;
  }

  Value take() {
    const int16_t definition = definitions_[level_++];
    if (definition < defined_)
      return {definition < leaf_.in_list ? Value::Kind::missing : Value::Kind::null, {}};
    const size_t at = value_++;
    if (reader_->type() == parquet::Type::BYTE_ARRAY)
      return {Value::Kind::text, std::string_view(texts_[at])};
    digits_ = std::to_string(reader_->type() == parquet::Type::INT32 ? narrow_[at] : wide_[at]);
    return {Value::Kind::text, digits_};
  }

  const Leaf& leaf_;
  ClaimingPool& pool_;
  std::shared_ptr<parquet::ColumnReader> reader_;
  int16_t defined_;
  std::vector<int64_t> indices_;
  std::array<int16_t, kBatch> definitions_{};
  std::array<int16_t, kBatch> repetitions_{};
  std::array<parquet::ByteArray, kBatch> texts_{};
  std::array<int32_t, kBatch> narrow_{};
  std::array<int64_t, kBatch> wide_{};
  size_t levels_ = 0;
  size_t level_ = 0;
  size_t value_ = 0;
  std::string kept_;
  std::string digits_;
};

class ArrowParquetFile final : public ParquetFile {
 public:
  explicit ArrowParquetFile(const ParquetHost& host) : calls_(host) {
    guarded([&] {
      claim_for_footer();
      parquet::ReaderProperties properties(&pool_);
      properties.enable_buffered_stream();
      properties.set_buffer_size(int64_t{64} * 1024);
      properties.set_page_checksum_verification(true);
      reader_ =
          parquet::ParquetFileReader::Open(std::make_shared<HostFile>(calls_, pool_), properties);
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

  uint64_t select(const std::vector<std::string>& fields, bool takes_numbers) override {
    uint64_t bytes = 0;
    guarded([&] {
      parquet::arrow::SchemaManifest manifest;
      PARQUET_THROW_NOT_OK(parquet::arrow::SchemaManifest::Make(
          metadata_->schema(), nullptr, parquet::default_arrow_reader_properties(), &manifest));
      for (const std::string& field : fields) {
        Leaf& leaf = leaves_.emplace_back();
        if (!find_leaf(manifest.schema_fields, field, leaf)) refuse_missing(field, manifest);
        const arrow::DataType& type =
            *manifest.column_index_to_field.at(leaf.column)->field->type();
        if (!arrow::is_base_binary_like(type.id()) &&
            !(takes_numbers && arrow::is_signed_integer(type.id()))) {
          throw std::invalid_argument("column \"" + field + "\" holds " + type.ToString() +
                                      ", not strings; give --field a column of strings");
        }
        for (int group = 0; group < metadata_->num_row_groups(); ++group) {
          const int64_t size =
              metadata_->RowGroup(group)->ColumnChunk(leaf.column)->total_uncompressed_size();
          bytes += static_cast<uint64_t>(std::clamp<int64_t>(size, 0, int64_t{1} << 40U));
        }
      }
    });
    values_.resize(leaves_.size());
    return bytes;
  }

  void open_group(size_t group) override {
    cursors_.clear();
    guarded([&] {
      const auto reader = reader_->RowGroup(static_cast<int>(group));
      for (const Leaf& leaf : leaves_)
        cursors_.emplace_back(leaf, reader->Column(leaf.column), pool_);
    });
  }

  std::span<const Value> next_row() override {
    guarded([&] {
      for (size_t i = 0; i < cursors_.size(); ++i) values_[i] = cursors_[i].next_row();
    });
    return values_;
  }

 private:
  template <class Call>
  void guarded(Call call) {
    try {
      call();
    } catch (const std::invalid_argument&) {
      throw;
    } catch (const std::exception& error) {
      if (calls_.thrown) std::rethrow_exception(std::exchange(calls_.thrown, nullptr));
      throw std::domain_error(error.what());
    }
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

  [[noreturn]] static void refuse_missing(const std::string& field,
                                          const parquet::arrow::SchemaManifest& manifest) {
    std::string paths;
    for (const SchemaField& top : manifest.schema_fields) {
      paths += (paths.empty() ? "" : ", ") +
               (paths.size() < 400 ? paths_below(top, top.field->name()) : "...");
      if (paths.ends_with("...")) break;
    }
    throw std::invalid_argument("no column \"" + field + "\" (found " + paths +
                                "); give --field one of these");
  }

  Calls calls_;
  ClaimingPool pool_{calls_};
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<uint64_t> starts_{0};
  std::vector<Leaf> leaves_;
  std::vector<ColumnCursor> cursors_;
  std::vector<Value> values_;
};

}  // namespace
}  // namespace tokenmill

extern "C" void tokenmill_open_parquet(const tokenmill::ParquetHost& host,
                                       std::unique_ptr<tokenmill::ParquetFile>& file) {
  file = std::make_unique<tokenmill::ArrowParquetFile>(host);
}
