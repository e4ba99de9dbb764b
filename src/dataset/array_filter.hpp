#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "dataset/array_copy.hpp"
#include "dataset/subset_cursor.hpp"

namespace tokenmill {

/// Copies a shard's arrays into a new shard. The rows of a removed document are left out, and those
/// of a split one are repeated for each piece. Each array's checksum is checked as it is read.
class ArrayFilter {
 public:
  /// `file` is the same file as `target`.
  ArrayFilter(const Hdf5File& source, Hdf5File& target, File& file, const Subset& subset);

  /// Of the new shard.
  [[nodiscard]] uint64_t documents() const { return documents_; }
  [[nodiscard]] uint64_t tokens() const { return tokens_; }
  [[nodiscard]] bool has_cuts() const { return has_cuts_; }

  /// Writes /offsets.
  void write_token_offsets();

  /// For an array with a row for each document, or for each element of `keep`.
  void copy_rows(const std::string& name);
  void copy_rows(const std::string& name, const std::vector<bool>& keep);

  /// For an array of where each document starts in another array.
  void copy_offsets(const std::string& name);
  /// For that other array.
  void copy_ranges(const std::string& name, const std::string& offsets);

  /// These replace or add an array that the caller makes. It has the type of `like`.
  ArrayCopy begin(const std::string& name, uint64_t rows, const std::string& like);
  void write(const Array& array);

  /// Copies every array that has not been named so far, as it is.
  void copy_the_rest();

 private:
  /// Calls `visit(first_row, rows, copies)` for each document.
  template <class Visit>
  void for_each_range(const std::string& offsets, Visit visit) const;

  const Hdf5File& source_;
  Hdf5File& target_;
  File& file_;
  const Subset& subset_;
  uint64_t documents_ = 0;
  uint64_t tokens_ = 0;
  bool has_cuts_ = false;
  std::set<std::string> done_;
};

}  // namespace tokenmill
