#pragma once

// What the module that holds Arrow offers. It is loaded only when a Parquet file is met, since its
// libraries are ten times the size of the program. It shares only this header with it.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tokenmill {

/// What the callbacks throw passes through the module unchanged.
struct ParquetHost {
  uint64_t file_size = 0;
  std::function<void(uint64_t offset, std::span<char> buffer)> read;
  /// Called before the module's memory grows to this many bytes.
  std::function<void(uint64_t bytes)> claim;
};

/// Its methods throw std::invalid_argument for a field that cannot be read, and std::domain_error
/// for damage.
class ParquetFile {
 public:
  struct Value {
    enum class Kind : uint8_t { text, null, missing };
    Kind kind = Kind::missing;
    std::string_view text;
  };

  virtual ~ParquetFile() = default;

  /// The first row of each row group, and then the number of rows.
  [[nodiscard]] virtual std::vector<uint64_t> group_starts() const = 0;

  /// Chooses the columns, and returns about how many bytes they hold. With `takes_numbers`, whole
  /// numbers are given as text.
  virtual uint64_t select(const std::vector<std::string>& fields, bool takes_numbers) = 0;

  /// Instead: each row is one value, a JSON object of those top columns that have these names in
  /// any letter case.
  virtual uint64_t select_object(const std::vector<std::string>& keys) = 0;

  virtual void open_group(size_t group) = 0;

  /// A value for each field. They last until the next call.
  virtual std::span<const Value> next_row() = 0;
};

using OpenParquet = void (*)(const ParquetHost& host, std::unique_ptr<ParquetFile>& file);

}  // namespace tokenmill
