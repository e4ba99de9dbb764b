#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/kept_value.hpp"

namespace tokenmill {

class Hdf5File;

/// The names of the kept fields, in a shard and in the index.
inline constexpr const char* kColumnNamesArray = "columns/names";

/// "columns/0_types". No array may lie deeper, where version 0.1 would not check its hash.
inline std::string column_array(size_t column, std::string_view part) {
  return "columns/" + std::to_string(column) + '_' + std::string(part);
}

/// Holds the kept fields of one shard's documents until the shard is written.
class ColumnWriter {
 public:
  explicit ColumnWriter(std::span<const std::string> names);
  ColumnWriter(const ColumnWriter&) = delete;
  ColumnWriter& operator=(const ColumnWriter&) = delete;
  ~ColumnWriter();

  /// What one document's values add to `memory`.
  static uint64_t memory_for(std::span<const KeptValue> values);

  /// Copies one document's values, one for each name.
  void add(std::span<const KeptValue> values);
  [[nodiscard]] uint64_t memory() const { return memory_; }
  void write(Hdf5File& shard) const;

 private:
  class GrowingArray;
  struct Column;

  std::span<const std::string> names_;
  std::vector<Column> columns_;
  uint64_t memory_ = 0;
};

}  // namespace tokenmill
