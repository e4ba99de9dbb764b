#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tokenmill {

struct TableDialect {
  /// Unset for a table of one column.
  std::optional<char> delimiter;
  char row_end = '\n';
  bool quoting = true;
  /// A space after a delimiter belongs to it.
  bool is_spaced = false;
};

/// Finds the cells of one row of CSV or TSV, from its bytes given in pieces.
class RowScanner {
 public:
  /// More are counted, but not kept.
  static constexpr size_t kMaxCells = 16384;

  /// Offsets in the row, without the quotes around it.
  struct Cell {
    uint64_t begin;
    uint64_t end;
    bool is_quoted;
  };

  void start(const TableDialect& dialect);

  /// Returns how many of the bytes belong to the row, its line end included.
  size_t scan(std::string_view bytes);
  /// Says that no more bytes come.
  void finish();

  [[nodiscard]] bool is_done() const { return state_ == State::done; }
  /// A cell starts with a quote, but is not closed by one before a delimiter or line end.
  [[nodiscard]] bool has_stray_quote() const { return state_ == State::stray; }

  /// After a stray quote: takes that cell as plain text, and returns its offset, from which the
  /// bytes must be given again.
  uint64_t retry_cell();

  /// The offset in the row of the cell that is being scanned.
  [[nodiscard]] uint64_t cell_start() const { return cell_start_; }
  [[nodiscard]] const std::vector<Cell>& cells() const { return cells_; }
  [[nodiscard]] uint64_t cell_count() const { return count_; }

 private:
  enum class State : uint8_t {
    cell_start,
    plain,
    quoted,
    after_quote,
    after_quote_cr,
    stray,
    done
  };

  void end_cell(uint64_t end, bool is_quoted, bool row_ends);

  TableDialect dialect_;
  State state_ = State::done;
  uint64_t scanned_ = 0;
  uint64_t cell_start_ = 0;
  char last_ = 0;  // Of the bytes given before.
  uint64_t count_ = 0;
  std::vector<Cell> cells_;
};

/// A cell's text: with one quote for two, and no CR before LF. A copy goes to `buffer`.
std::string_view text_of_cell(std::string_view row, const RowScanner::Cell& cell,
                              std::string& buffer);

}  // namespace tokenmill
