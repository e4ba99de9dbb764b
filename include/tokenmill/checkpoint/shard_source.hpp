#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tokenmill/dataset/array.hpp"
#include "tokenmill/dataset/shard_reader.hpp"
#include "tokenmill/input/consumed.hpp"

namespace tokenmill {

/// What a shard was made from, kept in it so that a later run can tell whether it still holds.
class ShardSource {
 public:
  ShardSource(const InputList& inputs, const Part& part, std::vector<Extent> extents);
  explicit ShardSource(const ShardReader& shard);

  /// Views of this object, to be stored with the shard.
  [[nodiscard]] std::vector<Array> arrays() const;

  /// An input that is no longer as the shard read it. One with a new time stamp and the same size
  /// is read again to tell.
  [[nodiscard]] std::optional<uint64_t> changed_input(const InputList& inputs) const;

 private:
  uint64_t first_input_;
  std::vector<FileStamp> stamps_;  // Of each input of the part, empty ones too.
  std::vector<Extent> extents_;
};

}  // namespace tokenmill
