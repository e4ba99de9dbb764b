#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/utf8.hpp"
#include "input/formats/format_reader.hpp"
#include "input/json/json_parser.hpp"
#include "input/parquet/arrow_library.hpp"
#include "input/parquet/columns.hpp"

namespace tokenmill {
namespace {

// Only reading a page shows its size. pyarrow puts 1,024 values into one, however long they are.
constexpr uint64_t kAdvisedMemory = 256 * kMiB;

/// Parquet: each row is a record, and offsets are rows. Only the needed columns are read, a page at
/// a time. Damage inside a row group is a dropped record that stands for the rest of that group.
class ParquetReader final : public FormatReader {
 public:
  explicit ParquetReader(ReadContext& context) : context_(context) {}

  bool start(const FileHead& file, InputShape& shape) override;
  /// It may be called again for later rows of the same file, and then goes on from where it is.
  void open(uint64_t begin, uint64_t end) override;
  bool next(Record& record) override;
  void shrink() override { parser_ = {}; }
  void close() override {
    tree_.clear();
    file_.reset();
  }

 private:
  void read_footer(const std::string& path);
  uint64_t select_columns();
  void read_row(bool is_wanted, Record& record);
  std::optional<std::string_view> text_of(const FieldValue* value, size_t field, Record& record);
  const FieldValue* parse_json(std::string_view json, Record& record);
  void finish_values(FieldValue& value, Record& record);

  ReadContext& context_;
  std::unique_ptr<ParquetFile> file_;
  bool reads_scalars_ = false;  // Otherwise each row becomes a tree.
  FieldTree tree_;
  JsonParser parser_;
  std::vector<uint64_t> group_starts_;
  size_t footer_extents_ = 0;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  uint64_t next_ = 0;
  uint64_t group_end_ = 0;
};

std::string parquet_fault(const std::domain_error& error) {
  const std::string_view what = error.what();
  return "Parquet: " + printable(trimmed(what.substr(0, std::min<size_t>(what.find('\n'), 200))));
}

void ParquetReader::read_footer(const std::string& path) {
  ReadMemory& memory = context_.memory;
  const auto claim = [&memory, path](uint64_t bytes) {
    const uint64_t total = kArrowLibraryMemory + bytes;
    if (total <= memory.for_file()) return;
    // Pages differ in size, so the limit that is named allows for a larger one.
    const uint64_t advised = std::max(total + 2 * bytes, kAdvisedMemory);
    memory.take_for_file(total <= memory.share() ? total : advised, path + ": reading Parquet");
  };
  const auto read = [this](uint64_t offset, std::span<char> buffer) {
    context_.window.read_at(offset, buffer);
  };
  claim(0);
  load_arrow_library(path)({context_.window.size(), read, claim, context_.options.gives_spans},
                           file_);
  group_starts_ = file_->group_starts();
  next_ = group_end_ = 0;
}

uint64_t ParquetReader::select_columns() {
  const ReadOptions& options = context_.options;
  const Column schema = file_->schema();
  const auto scalars = options.keys.empty() ? find_scalars(schema, options.text) : std::nullopt;
  reads_scalars_ = scalars.has_value();
  if (scalars) return file_->select_scalars(*scalars);
  return file_->select_columns(
      find_top_columns(schema, options.keys.empty() ? options.text.fields : options.keys));
}

bool ParquetReader::start(const FileHead& file, InputShape& shape) {
  Window& window = context_.window;
  if (window.is_filtered()) window.mark_damaged("it does not start as Parquet does");
  try {
    if (!window.damage()) {
      read_footer(std::string(file.path));
      const uint64_t rows = group_starts_.back();
      shape.weight = rows == 0 ? 0 : std::max(rows, select_columns());
      shape.rows = rows;
    }
  } catch (const std::invalid_argument& error) {
    throw Error("{}: {}", file.path, printable(error.what()));
  } catch (const std::domain_error& error) {
    window.mark_damaged(parquet_fault(error));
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
        file_->open_group(static_cast<size_t>(end - group_starts_.begin()) - 1);
      }
      read_row(row >= begin_, record);
    } catch (const std::invalid_argument& error) {
      throw Error("{}: {}", context_.window.describe(row), error.what());
    } catch (const std::domain_error& error) {
      next_ = group_end_;
      if (row >= begin_) {
        record.reject(Drop("damaged"), fmt::format("rows {} to {} are lost; {}", row, next_ - 1,
                                                   parquet_fault(error)));
      }
    }
    if (row >= begin_) return true;
  }
  return false;
}

void ParquetReader::read_row(bool is_wanted, Record& record) {
  if (reads_scalars_) {
    const std::span<const std::optional<FieldValue>> scalars = file_->next_scalars();
    if (!is_wanted) return;
    return context_.maker.join(record, [&](size_t field) {
      return text_of(scalars[field] ? &*scalars[field] : nullptr, field, record);
    });
  }
  const ParquetFile::RowSize size = file_->next_row(tree_, record.spans);
  if (!is_wanted) return;
  if (size.bytes > context_.options.max_record_size) return context_.maker.reject_too_large(record);
  record.size = size.bytes;
  record.values = size.values;
  finish_values(tree_.root, record);
  if (record.drop) return;
  if (!context_.options.keys.empty()) {
    record.fields = &tree_.root;
    return;
  }
  context_.maker.join(record, [&](size_t field) {
    return text_of(tree_.root.follow(FieldPath(context_.options.text.fields[field])), field,
                   record);
  });
}

// The text of the pattern's field number `field`, as TextMaker::join takes it.
std::optional<std::string_view> ParquetReader::text_of(const FieldValue* value, size_t field,
                                                       Record& record) {
  using enum FieldValue::Type;
  const TextPattern& pattern = context_.options.text;
  if (value == nullptr) {
    record.reject(
        Drop("missing_field"),
        fmt::format("no field \"{}\", since its {}; repair the row", pattern.fields[field],
                    reads_scalars_ ? "list is too short" : "map or JSON lacks that key"));
    return {};
  }
  if (value->is_null()) return {};
  if (value->text.size() > context_.options.max_record_size) {
    context_.maker.reject_too_large(record);
    return {};
  }
  if (value->type == string || value->type == bytes) {
    return context_.maker.decode(value->text, record);
  }
  if (value->type == json) {
    // A list or an object stands as it is written, as it would in the cell of a table.
    const std::optional<std::string_view> text = context_.maker.decode(value->text, record);
    const FieldValue* const parsed = text ? parse_json(*text, record) : nullptr;
    if (parsed != nullptr && parsed->is_null()) return {};
    return parsed != nullptr && parsed->has_text() ? parsed->text : text;
  }
  if (value->has_text() && !pattern.is_one_field()) return value->text;
  record.reject(Drop("not_a_string"),
                fmt::format("field \"{}\" holds {}; store it as a string", pattern.fields[field],
                            value->type == unsupported ? value->text : "no text"));
  return {};
}

const FieldValue* ParquetReader::parse_json(std::string_view json, Record& record) {
  record.size += json.size();
  record.values += JsonParser::max_values(json);
  record.memory = 0;
  context_.maker.charge_for_tree(record, JsonParser::kCopies + 1);
  return parser_.parse(json);
}

// Parses the JSON values, and checks the strings: not every writer makes sure that they are UTF-8.
void ParquetReader::finish_values(FieldValue& value, Record& record) {
  const auto decode = [&](std::string_view& text) {
    if (record.drop || is_valid_utf8(text)) return;
    text = tree_.keep(context_.maker.decode(text, record).value_or(""));
  };
  decode(value.key);
  for (FieldValue& item : value.items) finish_values(item, record);
  if (value.type != FieldValue::Type::string && value.type != FieldValue::Type::json) return;
  decode(value.text);
  record.values += JsonParser::max_values(value.text);
  if (std::exchange(value.type, FieldValue::Type::string) != FieldValue::Type::json) return;
  if (const FieldValue* const parsed = parse_json(value.text, record)) {
    const std::string_view key = value.key;
    value = tree_.keep(*parsed);
    value.key = key;
  }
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
                                           .advised_memory = kAdvisedMemory};

}  // namespace tokenmill
