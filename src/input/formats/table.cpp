#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "core/utf8.hpp"
#include "input/formats/format_reader.hpp"
#include "input/json/json_parser.hpp"
#include "input/table/table_layout.hpp"

namespace tokenmill {
namespace {

/// CSV and TSV: each row after the header is a record. It reads from the start of the file.
class TableReader final : public FormatReader {
 public:
  TableReader(ReadContext& context, char usual_delimiter)
      : context_(context), window_(context.window), usual_delimiter_(usual_delimiter) {}

  [[nodiscard]] std::optional<std::string> warning(const FileHead& file) const override;
  bool start(const FileHead& file, InputShape& shape) override;

  void open(uint64_t begin, uint64_t end) override;
  bool next(Record& record) override;
  void shrink() override;

 private:
  bool scan_row(uint64_t start, Record& record);
  void take_row(std::string_view row, Record& record);
  std::optional<std::string_view> cell_text(std::string_view row, size_t column, Record& record);
  void take_fields(std::string_view row, Record& record);
  void take_extra(std::string_view row, Record& record);

  ReadContext& context_;
  Window& window_;
  char usual_delimiter_;
  std::optional<TableLayout> layout_;
  RowScanner scanner_;
  std::string unquoted_;
  FieldTree tree_;
  uint64_t begin_ = 0;
  uint64_t next_ = 0;
  uint64_t row_start_ = 0;
  bool in_row_ = false;  // Of a record that was rejected before its end.
  bool had_stray_quote_ = false;
  bool failed_ = false;
};

// A row is held as read, and a cell again without its doubled quotes.
constexpr uint64_t kRowCopies = 2;

std::optional<std::string> TableReader::warning(const FileHead& file) const {
  const TableLayout layout(context_, file.path, usual_delimiter_ == '\t');
  if (layout.skipped_rows == 0) return {};
  return fmt::format(
      "warning: {}: the row \"{}\" is taken as the header, and {} above it {} skipped; if the "
      "header "
      "is above it, name one of that row's columns as the field",
      file.path, printable(layout.header.substr(0, character_start(layout.header, 80))),
      format_count(layout.skipped_rows, "full row"), layout.skipped_rows == 1 ? "is" : "are");
}

bool TableReader::start(const FileHead& file, InputShape& shape) {
  shape.is_sequential = true;
  layout_.emplace(context_, file.path, usual_delimiter_ == '\t');
  return true;
}

void TableReader::open(uint64_t begin, uint64_t /*end*/) {
  begin_ = begin;
  next_ = layout_->start;
  in_row_ = failed_ = false;
}

void TableReader::shrink() {
  window_.shrink(next_);
  std::string().swap(unquoted_);
  tree_.clear();
}

// Rows before the part are held too, since a stray quote sends the scanner back. A row over the
// size limit is not, so a stray quote in it ends the file. False if it is cut short.
bool TableReader::scan_row(uint64_t start, Record& record) {
  const uint64_t largest = context_.options.max_record_size;
  const uint64_t max_held =
      std::max(Window::kOrdinaryRecord, context_.memory.for_record() / kRowCopies);
  for (uint64_t furthest = start; !scanner_.is_done();) {
    const bool is_held = !in_row_ && furthest - start <= max_held;
    const bool has_more = window_.reach(is_held ? start : next_, next_ + 1);
    if (has_more) next_ += scanner_.scan(window_.view(next_));
    if (!has_more) scanner_.finish();
    furthest = std::max(furthest, next_);
    if (!has_more && window_.damage()) return false;
    if (!in_row_ && furthest - start > largest) {
      in_row_ = true;
      return true;
    }
    const bool stops = scanner_.is_done() || scanner_.has_stray_quote();
    if (stops && !in_row_ && furthest - start > Window::kOrdinaryRecord) {
      record.memory = 0;
      context_.maker.charge(record, kRowCopies * (furthest - start), furthest - start);
    }
    if (!scanner_.has_stray_quote()) continue;
    if (in_row_ || (!has_more && layout_->dialect.delimiter != '\t')) {
      window_.mark_damaged(
          fmt::format("the quote at byte {} is not closed (if the quotes in this file are plain "
                      "text, give --quoting none)",
                      row_start_ + scanner_.cell_start()));
      return false;
    }
    had_stray_quote_ = true;
    next_ = start + scanner_.retry_cell();
  }
  return true;
}

bool TableReader::next(Record& record) {
  for (;;) {
    if (in_row_) failed_ = !scan_row(next_, record);
    in_row_ = false;
    if (std::exchange(record.memory, 0) > 0) shrink();
    next_ = window_.after_boms(next_);
    if (failed_ || !window_.reach(next_, next_ + 1)) return false;

    const uint64_t start = row_start_ = next_;
    record.position = {window_.input(), start};
    scanner_.start(layout_->dialect);
    had_stray_quote_ = false;
    failed_ = !scan_row(start, record);
    if (failed_ || start < begin_) continue;
    if (in_row_) {
      context_.maker.reject_too_large(record);
      shrink();
      return true;
    }
    // The header comes again where files were joined.
    const std::string_view row = window_.view(start, next_);
    const bool is_header = layout_->width > 1 && trimmed(row) == layout_->header;
    if (is_header || row.find_first_not_of(" \r\n") == std::string_view::npos) continue;
    context_.note_span(start, next_, record);
    take_row(row, record);
    return true;
  }
}

// Whether it has several lines, each with the tabs of a whole row. A quote at the start of one cell
// and another at the end of a later cell join the rows between them.
bool looks_like_several_rows(std::string_view row, size_t width) {
  size_t lines = 0;
  for (; !row.empty(); ++lines) {
    const std::string_view line = row.substr(0, row.find('\n'));
    if (lines == 0 && line.size() + 1 >= row.size()) return false;
    if (static_cast<size_t>(std::ranges::count(line, '\t')) + 1 != width) return false;
    row.remove_prefix(std::min(line.size() + 1, row.size()));
  }
  return lines > 1;
}

// TSV is often written with no quoting at all, so there a stray quote is text.
void TableReader::take_row(std::string_view row, Record& record) {
  const std::vector<RowScanner::Cell>& cells = scanner_.cells();
  if (had_stray_quote_ && layout_->dialect.delimiter != '\t') {
    return record.reject(
        Drop("invalid_row"),
        row.find(R"(\")") != std::string_view::npos
            ? R"(a quoted cell escapes its quotes with a backslash; save the table with doubled quotes (in Spark, with escape='"'))"
            : "a quoted cell has text after its closing quote; double the quotes inside it, or "
              "give --quoting none");
  }
  const auto is_filled = [](const RowScanner::Cell& cell) { return cell.end > cell.begin; };
  const auto extra = cells.begin() + static_cast<ptrdiff_t>(std::min(layout_->width, cells.size()));
  if (std::any_of(extra, cells.end(), is_filled)) {
    return record.reject(Drop("invalid_row"),
                         fmt::format("the row has {} cells, not {}; quote the cells that hold the "
                                     "delimiter, or name another with --delimiter",
                                     scanner_.cell_count(), layout_->width));
  }
  record.may_be_merged_rows = layout_->dialect.delimiter.value_or(usual_delimiter_) == '\t' &&
                              looks_like_several_rows(row, layout_->width);
  if (context_.extra.is_used()) take_extra(row, record);
  if (record.drop) return;
  if (!context_.options.keys.empty()) return take_fields(row, record);
  context_.maker.join(
      record, [&](size_t field) { return cell_text(row, layout_->columns[field], record); });
}

std::optional<std::string_view> TableReader::cell_text(std::string_view row, size_t column,
                                                       Record& record) {
  const std::vector<RowScanner::Cell>& cells = scanner_.cells();
  if (column < cells.size()) {
    return context_.maker.decode(text_of_cell(row, cells[column], unquoted_), record);
  }
  const std::string_view start =
      row.substr(0, std::min(row.find_first_of("\r\n"), character_start(row, 40)));
  record.reject(
      Drop("missing_field"),
      fmt::format("the row has {}, and so no column {}; repair the row that starts with \"{}\"",
                  format_count(cells.size(), "cell"), column + 1, printable(start)));
  return {};
}

void TableReader::take_extra(std::string_view row, Record& record) {
  context_.extra.begin(record);
  for (size_t field = 0; field < layout_->extra_columns.size(); ++field) {
    const size_t column = layout_->extra_columns[field];
    if (column >= scanner_.cells().size()) continue;
    if (const auto text = cell_text(row, column, record))
      context_.extra.set_cell(field, *text, record);
  }
}

void TableReader::take_fields(std::string_view row, Record& record) {
  const std::vector<RowScanner::Cell>& cells = scanner_.cells();
  tree_.clear();
  tree_.root.type = FieldValue::Type::object;
  for (size_t column = 0; column < layout_->names.size(); ++column) {
    const std::string& name = layout_->names[column];
    if (std::count(layout_->columns.begin(), layout_->columns.end(), column) == 0) {
      const bool is_filled = column < cells.size() && cells[column].end > cells[column].begin;
      tree_.root.items.push_back(
          {is_filled ? FieldValue::Type::unread : FieldValue::Type::null, name});
      continue;
    }
    const std::optional<std::string_view> text = cell_text(row, column, record);
    if (!text) return;
    if (record.size += text->size(); record.size > Window::kOrdinaryRecord) {
      context_.maker.charge(record, text->size(), record.size);
    }
    record.values += JsonParser::max_values(*text);
    tree_.root.items.push_back({FieldValue::Type::string, name, tree_.keep(*text)});
  }
  record.fields = &tree_.root;
}

}  // namespace

constinit const InputFormat kCsvFormat{
    .name = "csv",
    .title = "CSV",
    .extensions = ".csv",
    .options = "field delimiter header quoting max-record-size encoding",
    .make_reader = make_format_reader<TableReader, ','>};

constinit const InputFormat kTsvFormat{
    .name = "tsv",
    .title = "TSV",
    .extensions = ".tsv .tab",
    .options = "field delimiter header quoting max-record-size encoding",
    .make_reader = make_format_reader<TableReader, '\t'>};

}  // namespace tokenmill
