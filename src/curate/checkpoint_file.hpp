// A checkpoint holds what was computed from one shard. Its name is a hash of all that decides its
// content, so it is either right or not found. It ends with a checksum.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/hash.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {

inline fs::path checkpoint_path(const fs::path& folder, uint64_t shard_checksum,
                                std::string_view settings) {
  return folder /
         (format_hash(hash_bytes(fmt::format("{} {}", shard_checksum, settings))) + ".checkpoint");
}

class CheckpointWriter {
 public:
  explicit CheckpointWriter(const fs::path& path) : file_(path) {}

  void append(std::string_view bytes) {
    hasher_.add(bytes);
    file_.append(bytes);
  }

  void commit() {
    const uint64_t hash = hasher_.value();
    file_.append(bytes_of(std::span(&hash, 1)));
    file_.commit();
  }

 private:
  PendingFile file_;
  Hasher hasher_;
};

/// The bytes before the checksum.
inline uint64_t checkpoint_size(const File& file) {
  return saturating_sub(file.stamp().size, sizeof(uint64_t));
}

/// False if it is missing or damaged.
inline bool is_sound_checkpoint(const fs::path& path) {
  if (!path_exists(path)) return false;
  const File file = File::open(path);
  uint64_t left = checkpoint_size(file);
  Hasher hasher;
  std::string stored;
  file.for_each_block([&](std::string_view block) {
    const std::string_view content = block.substr(0, left);
    hasher.add(content);
    left -= content.size();
    stored += block.substr(content.size());
  });
  const uint64_t hash = hasher.value();
  return stored == bytes_of(std::span(&hash, 1));
}

}  // namespace tokenmill
