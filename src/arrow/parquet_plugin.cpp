#include <arrow/type_traits.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <strings.h>

#include <cstring>
#include <optional>

#include "arrow/row_json.hpp"

namespace tokenmill {
namespace {

using parquet::arrow::SchemaField;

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
    values_.resize(fields.size());
    return choose_leaves([&](const parquet::arrow::SchemaManifest& manifest) {
      for (const std::string& field : fields) {
        Leaf& leaf = leaves_.emplace_back();
        if (!find_leaf(manifest.schema_fields, field, leaf)) {
          throw std::invalid_argument("no column \"" + field + "\" (found " + all_paths(manifest) +
                                      "); give --field one of these");
        }
        const arrow::DataType& type =
            *manifest.column_index_to_field.at(leaf.column)->field->type();
        if (!arrow::is_base_binary_like(type.id()) &&
            !(takes_numbers && arrow::is_signed_integer(type.id()))) {
          throw std::invalid_argument("column \"" + field + "\" holds " + type.ToString() +
                                      ", not strings; give --field a column of strings");
        }
      }
    });
  }

  uint64_t select_object(const std::vector<std::string>& keys) override {
    values_.resize(1);
    return choose_leaves([&](const parquet::arrow::SchemaManifest& manifest) {
      std::vector<SchemaField> fields;
      for (const SchemaField& field : manifest.schema_fields) {
        const auto is_its_name = [&](const std::string& key) {
          return ::strcasecmp(key.c_str(), field.field->name().c_str()) == 0;
        };
        if (std::any_of(keys.begin(), keys.end(), is_its_name)) fields.push_back(field);
      }
      if (fields.empty()) {
        throw std::invalid_argument("no column of a conversation (found " + all_paths(manifest) +
                                    "); name them with --prompt-field and --response-field");
      }
      row_.emplace(std::move(fields), leaves_, pool_);
    });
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
      for (size_t i = 0; i < values_.size(); ++i) {
        values_[i] =
            row_ ? Value{Value::Kind::text, row_->write(cursors_)} : cursors_[i].next_row();
      }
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

  // Returns about how many bytes the leaves hold.
  template <class Choose>
  uint64_t choose_leaves(Choose choose) {
    uint64_t bytes = 0;
    guarded([&] {
      parquet::arrow::SchemaManifest manifest;
      PARQUET_THROW_NOT_OK(parquet::arrow::SchemaManifest::Make(
          metadata_->schema(), nullptr, parquet::default_arrow_reader_properties(), &manifest));
      choose(manifest);
      for (const Leaf& leaf : leaves_) {
        for (int group = 0; group < metadata_->num_row_groups(); ++group) {
          const int64_t size =
              metadata_->RowGroup(group)->ColumnChunk(leaf.column)->total_uncompressed_size();
          bytes += static_cast<uint64_t>(std::clamp<int64_t>(size, 0, int64_t{1} << 40U));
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

  static std::string all_paths(const parquet::arrow::SchemaManifest& manifest) {
    std::string paths;
    for (const SchemaField& top : manifest.schema_fields) {
      paths += (paths.empty() ? "" : ", ") +
               (paths.size() < 400 ? paths_below(top, top.field->name()) : "...");
      if (paths.ends_with("...")) break;
    }
    return paths;
  }

  Calls calls_;
  ClaimingPool pool_{calls_};
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<uint64_t> starts_{0};
  std::vector<Leaf> leaves_;
  std::vector<ColumnCursor> cursors_;
  std::optional<RowJson> row_;
  std::vector<Value> values_;
};

}  // namespace
}  // namespace tokenmill

extern "C" void tokenmill_open_parquet(const tokenmill::ParquetHost& host,
                                       std::unique_ptr<tokenmill::ParquetFile>& file) {
  file = std::make_unique<tokenmill::ArrowParquetFile>(host);
}
