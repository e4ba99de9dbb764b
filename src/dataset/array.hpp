#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "core/hash.hpp"

namespace tokenmill {

/// A view of unsigned integers to be stored under a name such as "origin/positions".
struct Array {
  std::string name;
  std::string_view bytes;
  size_t element_bytes;
  /// Above one, the array is stored as a table with this many columns.
  size_t columns = 1;

  template <std::unsigned_integral T>
  static Array of(std::string name, std::span<const T> values) {
    return {std::move(name), bytes_of(values), sizeof(T)};
  }

  /// A table with a row for each struct, whose members must all be 64-bit.
  template <class Row>
  requires std::has_unique_object_representations_v<Row>
  static Array of_rows(std::string name, std::span<const Row> rows) {
    return {std::move(name), bytes_of(rows), sizeof(uint64_t), sizeof(Row) / sizeof(uint64_t)};
  }
};

}  // namespace tokenmill
