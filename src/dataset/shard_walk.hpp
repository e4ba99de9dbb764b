// Ways to stream all documents of a shard, in constant memory.

#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "dataset/shard_reader.hpp"

namespace tokenmill {

/// Takes a document's ids as they are stored, then its mask, then its media. Ids and mask may come
/// in several pieces.
class DocumentVisitor {
 public:
  virtual ~DocumentVisitor() = default;
  virtual void add_ids(std::string_view ids) = 0;
  virtual void add_mask(std::string_view /*mask*/) {}
  virtual void add_media(std::string_view /*path*/) {}
  virtual void end_document() = 0;
};

/// Hashes a document as the digest does.
class DocumentHasher : public DocumentVisitor {
 public:
  void add_ids(std::string_view ids) override { hasher_.add(ids); }
  void add_mask(std::string_view mask) override { hasher_.add(mask); }
  void add_media(std::string_view path) override {
    hasher_.add(path);
    hasher_.add(std::string(1, '\0'));
  }

 protected:
  Hasher& hasher() { return hasher_; }

 private:
  Hasher hasher_;
};

/// Visits `count` documents from `first` on. If those are all, it then checks their checksums.
void walk_documents(const ShardReader& shard, uint64_t first, uint64_t count,
                    DocumentVisitor& visitor);

inline void walk_documents(const ShardReader& shard, DocumentVisitor& visitor) {
  walk_documents(shard, 0, shard.entry().documents, visitor);
}

/// Visits each document's origin and length. `is_new_path` is set where an input begins.
struct OriginRow {
  std::string_view path;
  bool is_new_path = false;
  uint64_t position = 0;
  uint64_t tokens = 0;
};
void walk_origins(const ShardReader& shard, const std::function<void(const OriginRow&)>& visit);

/// Visits each document's length, and reads no ids.
void walk_lengths(const ShardReader& shard, const std::function<void(uint64_t)>& visit);

/// The first ids of a document, at most `most` of them.
std::vector<uint64_t> first_ids_of(const ShardReader& shard, uint64_t document, uint64_t most);

void check_field_checksums(const ShardReader& shard);

/// A hash of the shard's documents, origins and fields, made from its stored checksums.
uint64_t content_checksum(const ShardReader& shard);

}  // namespace tokenmill
