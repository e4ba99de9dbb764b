#pragma once

// The interface of the plugin that holds Arrow. It is loaded only when a Parquet or Arrow file is
// met, since its libraries are ten times the size of the program. The two share only inline code.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/position.hpp"
#include "input/field_value.hpp"
#include "input/source_span.hpp"

namespace tokenmill {

/// What the callbacks throw passes through the plugin unchanged.
struct ParquetHost {
  uint64_t file_size = 0;
  std::function<void(uint64_t offset, std::span<char> buffer)> read;
  /// Called before the plugin's memory grows to this many bytes.
  std::function<void(uint64_t bytes)> claim;
  /// Whether `next_row` tells where the file has each long string or binary value.
  bool wants_spans = false;
};

/// A node of a file's schema.
struct Column {
  std::string name;
  /// Of its values that are not null.
  FieldValue::Type type = FieldValue::Type::null;
  /// As Arrow spells it, for messages.
  std::string type_name;
  /// The members of an object, or the one element of a list.
  std::vector<Column> children;
  /// A list of entries, each of which is an object with a key and a value.
  bool is_map = false;
};

enum class ColumnUse : uint8_t {
  unread,
  /// A map inside the column becomes an object.
  read,
  /// A map stays a list of entries, for a path such as `tags[0].value`.
  read_map_entries,
};

/// The way from the top of a schema to one scalar. Each step is the number of a member, or an index
/// in a list.
using ColumnSteps = std::vector<uint64_t>;

struct RowSize {
  uint64_t bytes = 0;
  uint64_t values = 0;
};

/// Its methods throw std::invalid_argument for a column that cannot be read, and std::domain_error
/// for damage.
class ParquetFile {
 public:
  virtual ~ParquetFile() = default;

  /// The first row of each row group, and then the number of rows.
  [[nodiscard]] virtual std::vector<uint64_t> group_starts() const = 0;
  /// An object, whose members are the top columns.
  virtual Column schema() = 0;

  /// One of these two follows `schema`, and returns about how many bytes the chosen columns hold.
  /// The first chooses scalars for `next_scalars`, and the second top columns for `next_row`.
  virtual uint64_t select_scalars(std::span<const ColumnSteps> scalars) = 0;
  virtual uint64_t select_columns(std::span<const ColumnUse> uses) = 0;

  /// Where the file has each chosen column of a row group.
  virtual std::vector<ByteRange> chunks_of(size_t group) = 0;

  virtual void open_group(size_t group) = 0;

  /// The next row's scalars, which are not copied and last until the next call. One is unset if a
  /// list on its way is too short.
  virtual std::span<const std::optional<FieldValue>> next_scalars() = 0;
  /// Replaces `tree` and `spans` by those of the next row. Its strings may be invalid UTF-8.
  virtual RowSize next_row(FieldTree& tree, std::vector<SourceSpan>& spans) = 0;
};

using OpenParquet = void (*)(const ParquetHost& host, std::unique_ptr<ParquetFile>& file);

/// As ParquetHost, for bytes that can only be read in order.
struct ArrowStreamHost {
  /// Of the first byte that `read` gives.
  uint64_t offset = 0;
  /// Fills the buffer unless the bytes end first, and returns their number.
  std::function<size_t(std::span<char> buffer)> read;
  std::function<void(uint64_t bytes)> claim;
  bool wants_spans = false;
};

/// An IPC stream. Its methods throw std::domain_error for damage.
class ArrowStream {
 public:
  virtual ~ArrowStream() = default;

  virtual Column schema() = 0;
  virtual void select_columns(std::span<const ColumnUse> uses) = 0;

  /// Reads the next batch whole, and returns its number of rows. Unset at the end.
  virtual std::optional<uint64_t> next_batch() = 0;

  /// As ParquetFile::next_row, for a row of that batch.
  virtual RowSize read_row(uint64_t row, FieldTree& tree, std::vector<SourceSpan>& spans) = 0;
};

using OpenArrow = void (*)(const ArrowStreamHost& host, std::unique_ptr<ArrowStream>& stream);

}  // namespace tokenmill
