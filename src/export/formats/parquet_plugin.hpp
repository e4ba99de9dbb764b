// The interface of the Parquet writer, which lies in Arrow's plugin. The two share only inline
// code.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/kept_value.hpp"

namespace tokenmill {

/// The columns of a file: lists of int32, and then scalars.
struct ParquetColumns {
  struct Scalar {
    std::string name;
    /// Not `null` or `json`.
    KeptValue::Type type;
  };

  std::vector<std::string> lists;
  std::vector<Scalar> scalars;
};

/// A row takes one call for each column, in any order. Its methods throw std::runtime_error.
class ParquetWriter {
 public:
  virtual ~ParquetWriter() = default;

  virtual void add_list(size_t list, std::span<const int32_t> values) = 0;
  /// The value is null, or of the column's type.
  virtual void add_scalar(size_t scalar, const KeptValue& value) = 0;

  /// Writes the rows since the last call, of which there must be one.
  virtual void end_row_group() = 0;
  virtual void close() = 0;
};

/// `write` gets the file's bytes in order. What it throws passes through unchanged.
using CreateParquet = void (*)(const ParquetColumns& columns,
                               const std::function<void(std::string_view)>& write,
                               std::unique_ptr<ParquetWriter>& writer);

}  // namespace tokenmill
