#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "dataset/hdf5_file.hpp"

namespace tokenmill {

/// Streams an array into a new shard. The array has the type and compression of one in
/// another shard, and a number of rows that is known beforehand.
class ArrayCopy {
 public:
  /// That one is `like`. `file` is the same file as `target`.
  ArrayCopy(const Hdf5File& source, const std::string& like, Hdf5File& target, File& file,
            std::string name, uint64_t rows);

  /// Where its bytes start in the file, unless it is compressed.
  [[nodiscard]] std::optional<uint64_t> location() const { return location_; }

  void add(std::string_view bytes) {
    held_ += bytes;
    if (held_.size() >= 256 * kKiB) write_held();
  }
  void add_count(uint64_t count) { add(bytes_of(std::span(&count, 1))); }
  /// All rows must have been added.
  void close();

 private:
  void write_held();

  const Hdf5File& source_;
  Hdf5File& target_;
  File& file_;
  std::string name_;
  std::optional<uint64_t> location_;
  uint64_t size_ = 0;
  uint64_t written_ = 0;
  std::string held_;
  Hasher hasher_;
};

}  // namespace tokenmill
