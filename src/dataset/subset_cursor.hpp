#pragma once

#include <cstdint>
#include <utility>

#include "dataset/array_stream.hpp"
#include "dataset/subset.hpp"

namespace tokenmill {

/// Goes through a shard's documents, and tells what becomes of each.
class SubsetCursor {
 public:
  SubsetCursor(const Hdf5File& source, const Subset& subset)
      : source_(source), subset_(subset), offsets_(source, "offsets"), at_(offsets_.take_count()) {}

  /// Moves to the next document. False if there is none.
  bool next() {
    if (document_ == subset_.keep.size()) return false;
    const uint64_t end = offsets_.take_count();
    if (end < at_) source_.throw_damaged("/offsets is disordered");
    tokens_ = end - std::exchange(at_, end);
    is_kept_ = subset_.keep[document_++];
    return true;
  }

  [[nodiscard]] uint64_t tokens() const { return tokens_; }
  [[nodiscard]] bool is_cut() const { return is_kept_ && subset_.limit.cuts(tokens_); }
  /// How many documents it becomes.
  [[nodiscard]] uint64_t copies() const {
    return is_kept_ ? subset_.limit.pieces_of(tokens_).count : 0;
  }

 private:
  const Hdf5File& source_;
  const Subset& subset_;
  ArrayStream offsets_;
  uint64_t at_;
  uint64_t document_ = 0;
  uint64_t tokens_ = 0;
  bool is_kept_ = false;
};

}  // namespace tokenmill
