#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "dataset/hdf5_file.hpp"

namespace tokenmill {

/// Reads an array of any length as it is stored, a block at a time.
class ArrayStream {
 public:
  ArrayStream(const Hdf5File& file, std::string name, uint64_t first_row = 0);

  [[nodiscard]] size_t row_bytes() const { return row_bytes_; }

  /// Up to `rows` rows, and at least one: the array must have it.
  std::string_view take(uint64_t rows);
  /// Calls `visit(bytes)` until it has had so many rows.
  template <class Visit>
  void take_all(uint64_t rows, Visit visit) {
    while (rows > 0) {
      const std::string_view bytes = take(rows);
      rows -= bytes.size() / row_bytes_;
      visit(bytes);
    }
  }
  uint64_t take_count();
  std::string_view take_string() {
    const std::string_view padded = take(1);
    return padded.substr(0, padded.find('\0'));
  }

  /// Reads what is left, and throws unless the whole matches its checksum.
  void check_hash();

 private:
  const Hdf5File& file_;
  std::string name_;
  uint64_t rows_;
  size_t row_bytes_;
  uint64_t next_row_;
  std::string block_;
  std::string_view unread_;
  Hasher hasher_;
};

}  // namespace tokenmill
