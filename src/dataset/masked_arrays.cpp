#include "dataset/masked_arrays.hpp"

#include <algorithm>

#include "core/numbers.hpp"

namespace tokenmill {

void MaskedArrays::add(const MaskedDocument& sample) {
  const auto other_value = [&] { return static_cast<char>(1 - changes_.size() % 2); };
  for (size_t at = 0; (at = sample.mask.find(other_value(), at)) != std::string_view::npos;) {
    changes_.push_back(tokens_ + at);
  }
  tokens_ += sample.mask.size();
  mask_hasher_.add(sample.mask);

  if (!has_media_) return;
  for (const Media& file : sample.media) {
    paths_.push_back(file.path);
    grids_.insert(grids_.end(), file.grid.begin(), file.grid.end());
    kinds_.push_back(static_cast<uint8_t>(file.kind));
    longest_path_ = std::max(longest_path_, file.path.size());
  }
  media_offsets_.push_back(paths_.size());
}

// An array that grows has its old and its doubled copy for a moment. Paths are stored at one width.
uint64_t MaskedArrays::memory() const {
  constexpr uint64_t kCopies = 3;
  return kCopies * sizeof(uint64_t) * (changes_.size() + media_offsets_.size()) +
         paths_.size() * (kCopies * sizeof(Media) + 2 * longest_path_);
}

void MaskedArrays::write_mask(Hdf5File& shard, File* file) const {
  uint64_t start = 0;
  if (file != nullptr) start = shard.reserve_array("loss_mask", 1, tokens_, mask_hasher_.value());
  if (file == nullptr) shard.begin_compressed("loss_mask", 1);
  std::string block;
  size_t passed = 0;
  for (uint64_t at = 0; at < tokens_; at += block.size()) {
    const uint64_t end = std::min(tokens_, at + 256 * kKiB);
    for (block.clear(); at + block.size() < end;) {
      const bool changes = passed < changes_.size() && changes_[passed] < end;
      block.resize((changes ? changes_[passed] : end) - at, static_cast<char>(passed % 2));
      if (changes) ++passed;
    }
    if (file != nullptr) file->write_at(start + at, block);
    if (file == nullptr) shard.append_compressed(block);
  }
  if (file == nullptr) shard.end_compressed(mask_hasher_.value());
}

void MaskedArrays::write(Hdf5File& shard, File* file) const {
  write_mask(shard, file);
  if (!has_media_) return;
  shard.write_array(Array::of<uint64_t>("media/offsets", media_offsets_));
  shard.write_strings("media/paths", paths_);
  shard.write_array({"media/grid", bytes_of(std::span(grids_)), sizeof(uint32_t), 3});
  shard.write_array(Array::of<uint8_t>("media/kinds", kinds_));
}

}  // namespace tokenmill
