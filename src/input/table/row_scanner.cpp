#include "input/table/row_scanner.hpp"

#include <algorithm>

namespace tokenmill {

void RowScanner::start(const TableDialect& dialect) {
  dialect_ = dialect;
  state_ = State::cell_start;
  scanned_ = cell_start_ = count_ = 0;
  last_ = 0;
  cells_.clear();
}

void RowScanner::end_cell(uint64_t end, bool is_quoted, bool row_ends) {
  if (++count_ <= kMaxCells) cells_.push_back({cell_start_ + (is_quoted ? 1 : 0), end, is_quoted});
  state_ = row_ends ? State::done : State::cell_start;
}

size_t RowScanner::scan(std::string_view bytes) {
  using enum State;
  const char delimiter = dialect_.delimiter.value_or(dialect_.row_end);
  const auto ends_cell = [&](char byte) { return byte == delimiter || byte == dialect_.row_end; };
  size_t at = 0;
  while (at < bytes.size() && state_ != done && state_ != stray) {
    const char byte = bytes[at];
    if (state_ == cell_start && dialect_.is_spaced && count_ > 0 && byte == ' ' &&
        (at > 0 ? bytes[at - 1] : last_) == delimiter) {
      ++at;
    } else if (state_ == cell_start) {
      cell_start_ = scanned_ + at;
      state_ = dialect_.quoting && byte == '"' ? quoted : plain;
      at += state_ == quoted ? 1 : 0;
    } else if (state_ == plain) {
      at = static_cast<size_t>(std::find_if(bytes.begin() + at, bytes.end(), ends_cell) -
                               bytes.begin());
      if (at == bytes.size()) break;
      const bool after_cr = bytes[at] == '\n' && scanned_ + at > cell_start_ &&
                            (at > 0 ? bytes[at - 1] : last_) == '\r';
      end_cell(scanned_ + at - (after_cr ? 1 : 0), false, bytes[at] == dialect_.row_end);
      ++at;
    } else if (state_ == quoted) {
      const size_t quote = bytes.find('"', at);
      if (quote != std::string_view::npos) state_ = after_quote;
      at = quote == std::string_view::npos ? bytes.size() : quote + 1;
    } else if (state_ == after_quote ? ends_cell(byte) : byte == '\n') {
      end_cell(scanned_ + at++ - (state_ == after_quote ? 1 : 2), true, byte == dialect_.row_end);
    } else if (state_ == after_quote && (byte == '"' || byte == '\r')) {
      state_ = byte == '"' ? quoted : after_quote_cr;
      ++at;
    } else {
      state_ = stray;
    }
  }
  if (at > 0) last_ = bytes[at - 1];
  scanned_ += at;
  return at;
}

void RowScanner::finish() {
  using enum State;
  if (state_ == cell_start) cell_start_ = scanned_;
  if (state_ == quoted) state_ = stray;
  if (state_ == cell_start || state_ == plain) end_cell(scanned_, false, true);
  if (state_ == after_quote) end_cell(scanned_ - 1, true, true);
  if (state_ == after_quote_cr) end_cell(scanned_ - 2, true, true);
}

uint64_t RowScanner::retry_cell() {
  state_ = State::plain;
  return scanned_ = cell_start_;
}

std::string_view text_of_cell(std::string_view row, const RowScanner::Cell& cell,
                              std::string& buffer) {
  const std::string_view text = row.substr(cell.begin, cell.end - cell.begin);
  if (!cell.is_quoted) return text;
  buffer.clear();
  buffer.reserve(text.size());
  size_t from = 0;
  size_t quote = text.find('"');
  size_t line_end = text.find("\r\n");
  for (size_t cut = 0; (cut = std::min(quote, line_end)) != std::string_view::npos;
       from = cut + 1) {
    buffer += text.substr(from, cut - from);
    if (cut == quote) quote = text.find('"', cut + 2);
    if (cut == line_end) line_end = text.find("\r\n", cut + 2);
  }
  return from == 0 ? text : buffer.append(text.substr(from));
}

}  // namespace tokenmill
