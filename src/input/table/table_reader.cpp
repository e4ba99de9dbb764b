#include "input/table/table_reader.hpp"

#include <algorithm>
#include <utility>

#include "core/utf8.hpp"

namespace tokenmill {
namespace {

// A row is held as read, and a cell again without its doubled quotes.
constexpr uint64_t kRowCopies = 2;

}  // namespace

void TableReader::read_header(std::string_view path, bool is_tsv) {
  layout_.emplace(context_, path, is_tsv);
}

void TableReader::open(uint64_t begin, uint64_t /*end*/) {
  begin_ = begin;
  next_ = layout_->start;
  in_row_ = failed_ = false;
}

void TableReader::shrink() {
  window_.shrink(next_);
  std::string().swap(unquoted_);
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
      window_.mark_damaged(fmt::format("a quoted cell before byte {} is not closed", next_));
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
    while (window_.reach(next_, next_ + 3) && window_.view(next_).starts_with(kByteOrderMark)) {
      next_ += kByteOrderMark.size();
    }
    if (failed_ || !window_.reach(next_, next_ + 1)) return false;

    const uint64_t start = next_;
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
    take_text(row, record);
    return true;
  }
}

// TSV is often written with no quoting at all, so there a stray quote is text.
void TableReader::take_text(std::string_view row, Record& record) {
  const std::vector<RowScanner::Cell>& cells = scanner_.cells();
  if (had_stray_quote_ && layout_->dialect.delimiter != '\t') {
    return record.reject(Drop("invalid_row"),
                         "a quoted cell has text after its closing quote; double the quotes inside "
                         "it, or give --quoting none");
  }
  const auto is_filled = [](const RowScanner::Cell& cell) { return cell.end > cell.begin; };
  const auto extra = cells.begin() + static_cast<ptrdiff_t>(std::min(layout_->width, cells.size()));
  if (std::any_of(extra, cells.end(), is_filled)) {
    return record.reject(Drop("invalid_row"),
                         fmt::format("the row has {} cells, not {}; quote the cells that hold the "
                                     "delimiter, or name another with --delimiter",
                                     scanner_.cell_count(), layout_->width));
  }
  const auto value_of = [&](size_t field) -> std::optional<std::string_view> {
    const size_t column = layout_->columns[field];
    if (column == TableLayout::kAbsent) return {};
    if (column < cells.size()) {
      return context_.maker.decode(text_of_cell(row, cells[column], unquoted_), record);
    }
    record.reject(Drop("missing_field"),
                  fmt::format("the row has {}, and so no column {}; repair it",
                              format_count(cells.size(), "cell"), column + 1));
    return {};
  };
  if (context_.options.keys.empty()) return context_.maker.join(record, value_of);
  context_.maker.join_as_object(record, value_of);
}

}  // namespace tokenmill
