#include "tokenmill/checkpoint/shard_source.hpp"

#include <utility>

namespace tokenmill {
namespace {

constexpr const char* kStamps = "source/stamps";
constexpr const char* kExtents = "source/extents";

}  // namespace

ShardSource::ShardSource(const InputList& inputs, const Part& part, std::vector<Extent> extents)
    : first_input_(part.begin.input), extents_(std::move(extents)) {
  for (uint64_t input = first_input_; input <= part.end.input; ++input) {
    stamps_.push_back(inputs.stamp(input));
  }
  // The reader may have looked at the first record of the next file.
  std::erase_if(extents_, [&](const Extent& extent) { return extent.input > part.end.input; });
}

ShardSource::ShardSource(const ShardReader& shard)
    : first_input_(shard.entry().part.begin.input),
      stamps_(shard.rows<FileStamp>(kStamps)),
      extents_(shard.rows<Extent>(kExtents)) {}

std::vector<Array> ShardSource::arrays() const {
  return {Array::of_rows<FileStamp>(kStamps, stamps_), Array::of_rows<Extent>(kExtents, extents_)};
}

std::optional<uint64_t> ShardSource::changed_input(const InputList& inputs) const {
  for (size_t i = 0; i < stamps_.size(); ++i) {
    if (stamps_[i].size != inputs.stamp(first_input_ + i).size) return first_input_ + i;
  }
  for (const Extent& extent : extents_) {
    const bool touched = stamps_.at(extent.input - first_input_) != inputs.stamp(extent.input);
    if (touched && !is_unchanged(inputs, extent)) return extent.input;
  }
  return {};
}

}  // namespace tokenmill
