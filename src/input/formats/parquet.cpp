#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/utf8.hpp"
#include "input/columnar/columns.hpp"
#include "input/columnar/typed_rows.hpp"
#include "input/formats/format_reader.hpp"
#include "input/plugins.hpp"

namespace tokenmill {
namespace {

/// Parquet: each row is a record, and offsets are rows. Only the needed columns are read, a page at
/// a time. Damage inside a row group is a dropped record that stands for the rest of that group.
class ParquetReader final : public FormatReader {
 public:
  explicit ParquetReader(ReadContext& context) : context_(context), rows_(context) {}

  bool start(const FileHead& file, InputShape& shape) override;
  /// It may be called again for later rows of the same file, and then goes on from where it is.
  void open(uint64_t begin, uint64_t end) override;
  bool next(Record& record) override;
  void shrink() override { rows_.shrink(); }
  void close() override {
    rows_.tree().clear();
    file_.reset();
  }

 private:
  void read_footer(const std::string& path);
  uint64_t select_columns(std::string_view path);
  void read_row(bool is_wanted, Record& record);
  void expect_groups(size_t first);

  ReadContext& context_;
  std::unique_ptr<ParquetFile> file_;
  bool reads_scalars_ = false;  // Otherwise each row becomes a tree.
  TypedRows rows_;
  std::vector<uint64_t> group_starts_;
  size_t footer_extents_ = 0;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  uint64_t next_ = 0;
  uint64_t group_end_ = 0;
  uint64_t expected_end_ = 0;  // Of a remote file, the rows before this are being fetched.
};

void ParquetReader::read_footer(const std::string& path) {
  const auto read = [this](uint64_t offset, std::span<char> buffer) {
    context_.window.read_at(offset, buffer);
  };
  const ParquetHost host{context_.window.size(), read, rows_.make_claim(path + ": reading Parquet"),
                         context_.gives_spans()};
  static const auto open = reinterpret_cast<OpenParquet>(
      load_input_plugin(InputPlugin::arrow, "tokenmill_open_parquet", path + " is Parquet"));
  open(host, file_);
  group_starts_ = file_->group_starts();
  next_ = group_end_ = expected_end_ = 0;
}

uint64_t ParquetReader::select_columns(std::string_view path) {
  const ReadOptions& options = context_.options;
  const Column schema = file_->schema();
  auto scalars = options.keys.empty() ? find_scalars(schema, options.text) : std::nullopt;
  rows_.find_extra(schema, path);
  reads_scalars_ = scalars && rows_.add_extra_scalars(*scalars);
  return reads_scalars_ ? file_->select_scalars(*scalars)
                        : file_->select_columns(rows_.top_columns(schema));
}

bool ParquetReader::start(const FileHead& file, InputShape& shape) {
  Window& window = context_.window;
  if (window.is_filtered()) window.mark_damaged("it does not start as Parquet does");
  try {
    if (!window.damage()) {
      read_footer(std::string(file.path));
      const uint64_t rows = group_starts_.back();
      shape.weight = rows == 0 ? 0 : std::max(rows, select_columns(file.path));
      shape.rows = rows;
    }
  } catch (const std::invalid_argument& error) {
    throw Error("{}: {}", file.path, printable(error.what()));
  } catch (const std::domain_error& error) {
    window.mark_damaged(describe_fault("Parquet", error));
  }
  footer_extents_ = context_.log.open_extents();
  shape.is_sequential = window.damage().has_value();  // One part then reports the damage.
  return !window.damage();
}

void ParquetReader::open(uint64_t begin, uint64_t end) {
  begin_ = begin;
  end_ = std::min(end, group_starts_.back());
  if (begin < group_end_) return;
  next_ = group_end_ =
      *std::prev(std::upper_bound(group_starts_.begin(), group_starts_.end(), begin));
}

// Rows before the part are decoded too, so that damage is met at the same row wherever it starts.
bool ParquetReader::next(Record& record) {
  while (next_ < end_) {
    const uint64_t row = next_++;
    record.position = {context_.window.input(), row};
    try {
      if (row == group_end_) {
        const auto end = std::upper_bound(group_starts_.begin(), group_starts_.end(), row);
        group_end_ = *end;
        context_.log.close(footer_extents_);
        const auto group = static_cast<size_t>(end - group_starts_.begin()) - 1;
        if (row >= expected_end_ && context_.reads_ahead()) expect_groups(group);
        file_->open_group(group);
      }
      read_row(row >= begin_, record);
    } catch (const std::invalid_argument& error) {
      throw Error("{}: {}", context_.window.describe(row), error.what());
    } catch (const std::domain_error& error) {
      next_ = group_end_;
      if (row >= begin_) {
        record.reject(Drop("damaged"), fmt::format("rows {} to {} are lost; {}", row, next_ - 1,
                                                   describe_fault("Parquet", error)));
      }
    }
    if (row >= begin_) return true;
  }
  return false;
}

void ParquetReader::read_row(bool is_wanted, Record& record) {
  if (reads_scalars_) {
    const std::span<const std::optional<FieldValue>> scalars = file_->next_scalars();
    if (is_wanted) rows_.take_scalars(scalars, record);
  } else {
    const RowSize size = file_->next_row(rows_.tree(), record.spans);
    if (is_wanted) rows_.take_tree(size, record);
  }
}

// Each column that is read is a stream. A small gap between its chunks is fetched with them, which
// saves a request.
void ParquetReader::expect_groups(size_t first) {
  constexpr size_t kMaxGroups = 4096;
  const uint64_t input = context_.window.input();
  std::vector<std::vector<InputRange>> streams;
  for (size_t group = first; group < first + kMaxGroups && group_starts_[group] < end_; ++group) {
    const std::vector<ByteRange> chunks = file_->chunks_of(group);
    streams.resize(chunks.size());
    for (size_t column = 0; column < chunks.size(); ++column) {
      std::vector<InputRange>& stream = streams[column];
      if (!stream.empty() &&
          chunks[column].begin - stream.back().bytes.end <= chunks[column].size() / 32) {
        stream.back().bytes.end = chunks[column].end;
      } else {
        stream.push_back({input, chunks[column]});
      }
    }
  }
  context_.window.expect(streams);
  expected_end_ =
      std::min(end_, group_starts_[std::min(first + kMaxGroups, group_starts_.size() - 1)]);
}

// The magic is followed by the start of a page header or of the footer.
bool starts_as_parquet(std::string_view head) {
  return head.starts_with("PAR1") && head.size() > 4 && static_cast<unsigned char>(head[4]) < ' ' &&
         head[4] != '\n' && head[4] != '\r' && head[4] != '\t';
}

}  // namespace

constinit const InputFormat kParquetFormat{.name = "parquet",
                                           .title = "Parquet",
                                           .extensions = ".parquet .pq",
                                           .options = "field max-record-size",
                                           .has_signature = starts_as_parquet,
                                           .make_reader = make_format_reader<ParquetReader>,
                                           .advised_memory = TypedRows::kAdvisedMemory,
                                           .needs_random_access = true};

}  // namespace tokenmill
