#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "input/formats/format_reader.hpp"
#include "input/table/row_scanner.hpp"

namespace tokenmill {

/// What the first rows of a table say about reading the rest.
struct TableLayout {
  /// Reads them from the window, which must not have moved. Throws if a column is not there.
  TableLayout(ReadContext& context, std::string_view path, bool is_tsv);

  TableDialect dialect;
  static constexpr size_t kAbsent = SIZE_MAX;
  /// For each field of the pattern, or each key. Only a key's may be absent.
  std::vector<size_t> columns;
  /// For each of ExtraFields::paths.
  std::vector<size_t> extra_columns;
  /// The name of each column, or its number from 1 if columns are given by number.
  std::vector<std::string> names;
  /// The cells of the header, or else of the usual row.
  size_t width = 0;
  /// The header's row as it stands, without its line end. Empty if there is none.
  std::string header;
  /// The rows above the header that are as full as records.
  size_t skipped_rows = 0;
  /// Where the records start.
  uint64_t start = 0;
};

}  // namespace tokenmill
