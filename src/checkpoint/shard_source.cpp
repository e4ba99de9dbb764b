#include "checkpoint/shard_source.hpp"
#include "core/member_path.hpp"
#include "storage/url.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace tokenmill {
namespace {

constexpr const char* kOptions = "source/job";
constexpr const char* kFolder = "source/folder";
constexpr const char* kMediaFolder = "source/media_folder";
constexpr const char* kStamps = "source/stamps";
constexpr const char* kExtents = "source/extents";

uint64_t hash_of_path(const fs::path& folder, std::string_view path) {
  return hash_bytes(absolute_path(folder, path));
}

}  // namespace

ShardSource::InputStamp ShardSource::InputStamp::of(const InputList& inputs, uint64_t input,
                                                    const fs::path& folder) {
  return {inputs.stamp(input), hash_of_path(folder, inputs.path(input))};
}

ShardSource::ShardSource(std::string options_json, const fs::path& media_folder,
                         const InputList& inputs, const Part& part, std::vector<Extent> extents)
    : options_json_(std::move(options_json)),
      working_folder_(fs::current_path()),
      media_folder_(media_folder),
      first_input_(part.begin.input),
      extents_(std::move(extents)) {
  // The reader may have gone on past a part that was cut short.
  std::erase_if(extents_, [&](const Extent& extent) { return extent.input > part.end.input; });
  const fs::path folder = working_folder();
  for (uint64_t input = first_input_; input <= part.end.input; ++input) {
    stamps_.push_back(InputStamp::of(inputs, input, folder));
  }
}

ShardSource::ShardSource(const ShardReader& shard)
    : options_json_(shard.text(kOptions)),
      working_folder_(shard.text(kFolder)),
      media_folder_(shard.has(kMediaFolder) ? shard.text(kMediaFolder) : ""),
      first_input_(shard.entry().part.begin.input),
      stamps_(shard.rows<InputStamp>(kStamps)),
      extents_(shard.rows<Extent>(kExtents)) {}

std::vector<Array> ShardSource::arrays() const {
  std::vector<Array> arrays{{kOptions, options_json_, 1},
                            {kFolder, working_folder_, 1},
                            Array::of_rows<InputStamp>(kStamps, stamps_),
                            Array::of_rows<Extent>(kExtents, extents_)};
  if (!media_folder_.empty()) arrays.push_back({kMediaFolder, media_folder_, 1});
  return arrays;
}

std::optional<uint64_t> ShardSource::changed_input(const InputList& inputs,
                                                   std::span<const uint64_t> unverified,
                                                   ExtentChecker& checker) const {
  for (size_t i = 0; i < stamps_.size(); ++i) {
    if (stamps_[i].stamp.size != inputs.stamp(first_input_ + i).size) return first_input_ + i;
  }
  const fs::path folder = fs::current_path();
  for (const Extent& extent : extents_) {
    const bool has_no_version =
        inputs.is_remote(extent.input) && inputs.stamp(extent.input).modified_ns == 0;
    const bool touched =
        has_no_version ||
        stamps_.at(extent.input - first_input_) != InputStamp::of(inputs, extent.input, folder) ||
        std::ranges::binary_search(unverified, extent.input);
    if (touched && !checker.is_unchanged(extent)) return extent.input;
  }
  return {};
}

std::optional<uint64_t> ShardSource::input_named(std::string_view path, uint64_t first) const {
  for (const std::string_view file : files_named_by(path)) {
    const uint64_t hash = hash_of_path(working_folder(), file);
    for (uint64_t input = first; input - first_input_ < stamps_.size(); ++input) {
      if (stamps_[input - first_input_].path_hash == hash) return input;
    }
  }
  return {};
}

bool ShardSource::is_input(std::string_view path) const {
  return std::ranges::count(stamps_, hash_of_path(working_folder(), path), &InputStamp::path_hash) >
         0;
}

uint64_t ShardSource::identity_of(std::string_view path) const {
  const std::optional<uint64_t> input = input_named(path, first_input_);
  const std::array<uint64_t, 2> facts{hash_of_path(working_folder(), path),
                                      input ? stamps_[*input - first_input_].stamp.size : 0};
  return hash_bytes(bytes_of(std::span<const uint64_t>(facts)));
}

}  // namespace tokenmill
