#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/masked_document.hpp"
#include "dataset/hdf5_file.hpp"

namespace tokenmill {

/// A shard's loss mask and media. Only one array of a file can be streamed, so the mask is held as
/// the places where it changes.
class MaskedArrays {
 public:
  explicit MaskedArrays(bool has_media) : has_media_(has_media) {}

  void add(const MaskedDocument& sample);

  /// What it takes, now and while it is written.
  [[nodiscard]] uint64_t memory() const;

  /// `file` is the same file as `shard`, or null to have the mask compressed.
  void write(Hdf5File& shard, File* file) const;

 private:
  void write_mask(Hdf5File& shard, File* file) const;

  bool has_media_;
  uint64_t tokens_ = 0;
  std::vector<uint64_t> changes_;  // The mask is 0 before the first.
  Hasher mask_hasher_;

  std::vector<uint64_t> media_offsets_{0};
  std::vector<std::string> paths_;
  std::vector<uint32_t> grids_;
  std::vector<uint8_t> kinds_;
  size_t longest_path_ = 0;
};

}  // namespace tokenmill
