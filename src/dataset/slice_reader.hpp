#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include "core/stop.hpp"
#include "dataset/hdf5_file.hpp"

namespace tokenmill {

/// Reads slices of one array: straight from the file, or through the chunk last unpacked.
class SliceReader {
 public:
  SliceReader(const Hdf5File& shard, const File& file, std::string name)
      : shard_(shard),
        file_(file),
        name_(std::move(name)),
        rows_(shard.rows(name_)),
        width_(shard.element_bytes(name_)),
        location_(shard.location(name_)) {}

  void read(uint64_t first, std::span<char> bytes) {
    if (first * width_ + bytes.size() > rows_ * width_) throw_short();
    if (location_) {
      if (file_.read_at(*location_ + first * width_, bytes) != bytes.size()) throw_short();
      return;
    }
    while (!bytes.empty()) {
      const uint64_t within = first % Hdf5File::kChunk;
      if (chunk_start_ != first - within) unpack(first - within);
      const size_t copied = chunk_.copy(bytes.data(), bytes.size(), within * width_);
      bytes = bytes.subspan(copied);
      first += copied / width_;
    }
  }

 private:
  void unpack(uint64_t start) {
    throw_if_stop_requested();
    const uint64_t count = std::min(Hdf5File::kChunk, rows_ - start);
    chunk_.resize(count * width_);
    shard_.read_rows(name_, start, count, chunk_.data());
    chunk_start_ = start;
  }

  [[noreturn]] void throw_short() const { shard_.throw_damaged("/" + name_ + " is too short"); }

  const Hdf5File& shard_;
  const File& file_;
  std::string name_;
  uint64_t rows_;
  size_t width_;
  std::optional<uint64_t> location_;
  std::string chunk_;
  uint64_t chunk_start_ = UINT64_MAX;
};

}  // namespace tokenmill
