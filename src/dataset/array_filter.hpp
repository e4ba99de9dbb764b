#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "dataset/array_copy.hpp"
#include "dataset/array_stream.hpp"

namespace tokenmill {

/// Copies a shard's arrays into a new shard, without the rows of some documents. Each array's
/// checksum is checked as it is read.
class ArrayFilter {
 public:
  /// `keep` has an element for each document, and `file` is the same file as `target`.
  ArrayFilter(const Hdf5File& source, Hdf5File& target, File& file, const std::vector<bool>& keep)
      : source_(source), target_(target), file_(file), keep_(keep) {}

  /// For an array with a row for each document, or for each element of `keep`.
  void copy_rows(const std::string& name) { copy_rows(name, keep_); }
  void copy_rows(const std::string& name, const std::vector<bool>& keep);
  /// For an array of where each document starts in another array.
  void copy_offsets(const std::string& name);
  /// For that other array.
  void copy_ranges(const std::string& name, const std::string& offsets);
  /// How many of its rows are kept.
  [[nodiscard]] uint64_t kept_rows(const std::string& offsets) const;

  /// These replace an array by one that the caller makes.
  ArrayCopy begin(const std::string& name, uint64_t rows);
  void write(const Array& array);

  /// Copies every array that has not been named so far, as it is.
  void copy_the_rest();

 private:
  /// Calls `visit(rows, is_kept)` for each document.
  template <class Visit>
  void for_each_range(const std::string& offsets, Visit visit) const;

  const Hdf5File& source_;
  Hdf5File& target_;
  File& file_;
  const std::vector<bool>& keep_;
  std::set<std::string> done_;
};

}  // namespace tokenmill
