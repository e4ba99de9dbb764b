#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokenmill/core/file.hpp"
#include "tokenmill/core/position.hpp"

namespace tokenmill {

/// The files of a corpus in order, laid end to end as one byte space. It is two flat arrays, so
/// that a million files are small and travel between ranks as they are.
class InputList {
 public:
  struct Entry {
    uint64_t path_start = 0;
    uint64_t path_length = 0;
    FileStamp stamp;
  };

  InputList() = default;
  InputList(std::vector<char> paths, std::vector<Entry> entries);

  /// The memory that a list takes, for the budget.
  static uint64_t memory_for(uint64_t files, uint64_t path_bytes);
  [[nodiscard]] uint64_t memory() const { return memory_for(size(), paths_.size()); }

  [[nodiscard]] uint64_t size() const { return entries_.size(); }
  [[nodiscard]] std::string_view path(uint64_t input) const;
  [[nodiscard]] const FileStamp& stamp(uint64_t input) const { return entries_[input].stamp; }
  [[nodiscard]] uint64_t total_bytes() const { return starts_.back(); }

  /// Where a position lies in the byte space.
  [[nodiscard]] uint64_t byte_of(Position at) const { return starts_[at.input] + at.offset; }

  /// The part for bytes `begin` to `end` of the byte space, of which there must be at least one.
  /// It neither begins at the end of a file nor ends at the start of one.
  [[nodiscard]] Part part(uint64_t begin, uint64_t end) const;

  /// "books.jsonl, byte 1048213".
  [[nodiscard]] std::string describe(Position at) const;

  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

  /// The two arrays, as the constructor takes them.
  std::pair<std::vector<char>, std::vector<Entry>> release() && {
    return {std::move(paths_), std::move(entries_)};
  }

 private:
  std::vector<char> paths_;
  std::vector<Entry> entries_;
  std::vector<uint64_t> starts_{0};
};

}  // namespace tokenmill
