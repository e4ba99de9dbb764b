#include "input/table/table_layout.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/letter_case.hpp"
#include "core/numbers.hpp"
#include "core/utf8.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kTableHead = 64 * kKiB;
constexpr size_t kFirstRows = 40;

struct FirstRow {
  uint64_t begin = 0;
  uint64_t end = 0;
  std::vector<std::string> names;  // Its cells, cut short and without white space around them.

  [[nodiscard]] size_t filled() const {
    return names.size() - static_cast<size_t>(std::count(names.begin(), names.end(), ""));
  }
};

// The rows that are not blank.
std::vector<FirstRow> first_rows(ReadContext& context, std::string_view head, uint64_t at,
                                 const TableDialect& dialect) {
  constexpr size_t kLongestName = 256;
  std::vector<FirstRow> rows;
  RowScanner scanner;
  std::string buffer;
  for (size_t cells = 0; at < head.size() && rows.size() < kFirstRows && cells < 20'000;) {
    const std::string_view bytes = head.substr(at);
    size_t length = 0;
    for (scanner.start(dialect); !scanner.is_done();) {
      if (scanner.has_stray_quote()) length = scanner.retry_cell();
      length += scanner.scan(bytes.substr(length));
      if (length == bytes.size()) scanner.finish();
    }
    FirstRow row{at, at + length, {}};
    for (const RowScanner::Cell& cell : scanner.cells()) {
      std::string_view text = text_of_cell(bytes, cell, buffer);
      text = trimmed(text.substr(0, character_start(text, kLongestName)));
      Record ignored;
      std::string_view name = context.maker.decode(text, ignored).value_or("?");
      if (name.starts_with("\u00A0")) name.remove_prefix(2);
      if (name.ends_with("\u00A0")) name.remove_suffix(2);
      row.names.emplace_back(name);
    }
    cells += row.names.size();
    at += length;
    if (row.filled() > 0) rows.push_back(std::move(row));
  }
  return rows;
}

// The commonest number of cells, and the share of rows that have it.
std::pair<size_t, double> usual_width(const std::vector<FirstRow>& rows) {
  std::map<size_t, size_t> counts;
  for (const FirstRow& row : rows) ++counts[row.names.size()];
  std::pair<size_t, size_t> best;
  for (const auto& count : counts) {
    if (count.second >= best.second) best = count;
  }
  return {best.first,
          static_cast<double>(best.second) / static_cast<double>(std::max<size_t>(rows.size(), 1))};
}

// The columns that are looked for.
struct Wanted {
  explicit Wanted(const ReadOptions& options)
      : fields(options.keys.empty() ? options.text.fields : options.keys),
        any_will_do(!options.keys.empty()),
        advice(options.keys_advice) {
    const auto is_number = [](const std::string& field) {
      return parse_count(field).value_or(0) > 0;
    };
    by_number = any_will_do ? std::any_of(fields.begin(), fields.end(), is_number)
                            : std::all_of(fields.begin(), fields.end(), is_number);
  }

  const std::vector<std::string>& fields;
  bool any_will_do;
  ReadOptions::KeysAdvice advice;
  bool by_number = false;
};

// A name in the same case wins.
size_t column_in(const FirstRow& row, const std::string& field, bool has_names) {
  const auto is_alike = [&](const std::string& name) { return is_same_in_any_case(name, field); };
  auto found = std::find(row.names.begin(), row.names.end(), field);
  if (found == row.names.end()) found = std::find_if(row.names.begin(), row.names.end(), is_alike);
  if (!has_names) found = row.names.end();
  const uint64_t number = parse_count(field).value_or(0);
  const size_t column = number > 0 ? number - 1 : static_cast<size_t>(found - row.names.begin());
  return column < row.names.size() ? column : TableLayout::kAbsent;
}

// Empty unless what is wanted is there.
std::vector<size_t> columns_in(const FirstRow& row, const Wanted& wanted) {
  std::vector<size_t> columns;
  columns.reserve(wanted.fields.size());
  for (const std::string& field : wanted.fields) {
    columns.push_back(column_in(row, field, !wanted.by_number));
  }
  const auto absent = std::count(columns.begin(), columns.end(), TableLayout::kAbsent);
  if (absent > (wanted.any_will_do ? std::ssize(columns) - 1 : 0)) columns.clear();
  return columns;
}

// The rows above `header` that fill as many cells as a record does. A title fills fewer.
size_t full_rows_above(const std::vector<FirstRow>& rows, const FirstRow& header) {
  const auto is_full = [&](const FirstRow& row) {
    return row.begin < header.begin && row.filled() > 1 && row.filled() >= header.filled();
  };
  return static_cast<size_t>(std::ranges::count_if(rows, is_full));
}

// Whether a row that holds the wanted names is rather a record, such as "1,first post,text" below
// "id,content,type". A header has no numbers, and its names do not recur in the records.
bool is_record(const std::vector<FirstRow>& rows, const FirstRow& row, const Wanted& wanted) {
  const size_t above = full_rows_above(rows, row);
  if (above == 0 || above > 2) return above > 2;
  const auto is_number = [](const std::string& name) { return parse_count(name).has_value(); };
  const auto repeats_names = [&](const FirstRow& other) {
    return other.names != row.names && columns_in(other, wanted) == columns_in(row, wanted);
  };
  return std::ranges::any_of(row.names, is_number) || std::ranges::any_of(rows, repeats_names);
}

const FirstRow* find_header(const std::vector<FirstRow>& rows, const Wanted& wanted) {
  const auto is_header = [&](const FirstRow& row) { return !columns_in(row, wanted).empty(); };
  const auto is_wide = [&](const FirstRow& row) { return row.filled() > 1 && is_header(row); };
  auto found = std::find_if(rows.begin(), rows.end(), is_wide);
  if (found == rows.end()) found = std::find_if(rows.begin(), rows.end(), is_header);
  return found == rows.end() || is_record(rows, *found, wanted) ? nullptr : &*found;
}

// As in "id, text". One name may have strayed, so all must have the space, and none one after.
bool is_spaced(std::string_view header, std::optional<char> delimiter) {
  if (!delimiter || header.find(*delimiter) == std::string_view::npos) return false;
  for (size_t at = 0; (at = header.find(*delimiter, at)) != std::string_view::npos; ++at) {
    if (header.substr(at + 1, 1) != " " || (at > 0 && header[at - 1] == ' ')) return false;
  }
  return true;
}

std::vector<size_t> find_extra_columns(ReadContext& context, std::string_view path,
                                       const FirstRow& row) {
  const bool has_names = context.options.table.has_header != false;
  std::vector<size_t> columns;
  for (const std::string& field : context.extra.paths()) {
    columns.push_back(column_in(row, field, has_names));
  }
  FieldValue names{FieldValue::Type::object};
  for (const std::string& name : row.names) names.items.push_back({.key = name});
  context.extra.set_schema(
      path, has_names ? list_keys(names) : fmt::format("columns 1 to {}", row.names.size()),
      [&](size_t field) { return columns[field] != TableLayout::kAbsent; });
  return columns;
}

[[noreturn]] void throw_no_column(std::string_view path, const std::vector<FirstRow>& rows,
                                  const Wanted& wanted) {
  const auto wide =
      std::find_if(rows.begin(), rows.end(), [](auto& row) { return row.filled() > 1; });
  std::vector<std::string> names = (wide != rows.end() ? *wide : rows.front()).names;
  names.resize(std::min<size_t>(names.size(), 12));
  for (std::string& name : names)
    name = '"' + printable(name.substr(0, character_start(name, 40))) + '"';
  if (wanted.any_will_do) {
    throw Error(
        "{}: no column of {} (found {}); name them with {}, or for a file with no header give "
        "their numbers and --header no",
        path, wanted.advice.purpose, fmt::join(names, ", "), wanted.advice.flags);
  }
  throw Error(
      "{}: no column \"{}\" (found {}); give --field one of these, or for a file with no header "
      "its number and --header no",
      path, fmt::join(wanted.fields, "\" and \""), fmt::join(names, ", "));
}

}  // namespace

TableLayout::TableLayout(ReadContext& context, std::string_view path, bool is_tsv) {
  const TableOptions& options = context.options.table;
  const Wanted wanted(context.options);
  const bool by_number = wanted.by_number;
  if (by_number ? !options.has_header : options.has_header == false) {
    throw Error("{}: {}", path,
                by_number ? "columns are given by number; say with --header yes or no whether its "
                            "first row names them"
                          : "with --header no, give --field a column's number, from 1");
  }

  const std::string_view head = context.window.head(kTableHead);
  start = head.size() - skip_bom(head).size();
  dialect.quoting = options.quoting;
  if (head.find('\n') > head.find('\r') + 1 && head.find('\r') != std::string_view::npos)
    dialect.row_end = '\r';
  std::string delimiters = is_tsv ? "\t,;|" : ",;\t|";
  if (head.substr(start).starts_with("sep=") && trimmed(head.substr(start, 6)).size() <= 5 &&
      head.size() > start + 5) {
    delimiters = head[start + 4];  // As Excel reads it.
    start += 5;
  }
  if (options.delimiter) delimiters = *options.delimiter;

  // The delimiter is the one that gives a header, and the most rows of one width above one.
  std::vector<FirstRow> rows;
  double best = -1;
  for (const char delimiter : delimiters) {
    std::vector<FirstRow> tried =
        first_rows(context, head, start, {delimiter, dialect.row_end, dialect.quoting});
    const auto [usual, share] = usual_width(tried);
    const FirstRow* found = find_header(tried, wanted);
    const bool is_wide = by_number || found == nullptr ? usual > 1 : found->names.size() > 1;
    const double score = (found != nullptr ? 4 : 0) + (is_wide ? 1 + share : 0);
    if (score <= best) continue;
    best = score;
    rows = std::move(tried);
    // Alone in its row, a cell may hold any of them unquoted.
    dialect.delimiter = is_wide || options.delimiter ? std::optional(delimiter) : std::nullopt;
  }
  if (rows.empty()) {
    columns.assign(wanted.fields.size(), 0);
    return;
  }
  const FirstRow* found = find_header(rows, wanted);
  if (found == nullptr) throw_no_column(path, rows, wanted);
  columns = columns_in(*found, wanted);
  if (context.extra.is_used()) extra_columns = find_extra_columns(context, path, *found);
  names = found->names;
  for (size_t column = 0; by_number && column < names.size(); ++column) {
    const auto field = std::find(columns.begin(), columns.end(), column);
    names[column] = field == columns.end()
                        ? std::to_string(column + 1)
                        : wanted.fields[static_cast<size_t>(field - columns.begin())];
  }
  width = usual_width(rows).first;
  if (options.has_header == false) return;
  width = found->names.size();
  header = trimmed(head.substr(found->begin, found->end - found->begin));
  start = found->end;
  skipped_rows = full_rows_above(rows, *found);
  const std::string_view written = head.substr(found->begin, found->end - found->begin);
  dialect.is_spaced = written.substr(written.find_last_not_of("\r\n"), 1) != " " &&
                      is_spaced(header, dialect.delimiter);
}

}  // namespace tokenmill
