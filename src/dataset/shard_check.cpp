// The parts of ShardReader that go through all of a shard's content.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "dataset/array_stream.hpp"
#include "dataset/column_reader.hpp"
#include "dataset/shard_reader.hpp"
#include "dataset/shard_walk.hpp"
#include "dataset/split_keys.hpp"

namespace tokenmill {
namespace {

template <class Id>
uint64_t highest_id(std::string_view bytes) {
  Id highest = 0;
  for (size_t at = 0; at < bytes.size(); at += sizeof(Id)) {
    Id id = 0;
    std::memcpy(&id, &bytes[at], sizeof(Id));
    highest = std::max(highest, id);
  }
  return highest;
}

class DigestMaker final : public DocumentHasher {
 public:
  explicit DigestMaker(size_t id_bytes, DocumentVisitor* next = nullptr)
      : id_bytes_(id_bytes), next_(next) {}

  void add_ids(std::string_view ids) override {
    DocumentHasher::add_ids(ids);
    highest_ = std::max(highest_, id_bytes_ == sizeof(uint32_t) ? highest_id<uint32_t>(ids)
                                                                : highest_id<uint16_t>(ids));
    if (next_ != nullptr) next_->add_ids(ids);
  }

  void add_mask(std::string_view mask) override {
    DocumentHasher::add_mask(mask);
    if (next_ != nullptr) next_->add_mask(mask);
  }
  void end_document() override {
    digest_.add_document(hasher().value());
    hasher().reset();
    if (next_ != nullptr) next_->end_document();
  }

  [[nodiscard]] Digest digest() const { return digest_; }
  [[nodiscard]] uint64_t highest() const { return highest_; }

 private:
  size_t id_bytes_;
  DocumentVisitor* next_;
  Digest digest_;
  uint64_t highest_ = 0;
};

void check_origins(const Hdf5File& file, uint64_t documents) {
  const std::vector<uint64_t> starts = file.read_counts("origin/starts");
  if (starts.size() != file.length("origin/paths") + 1 || starts.front() != 0 ||
      starts.back() != documents || !std::is_sorted(starts.begin(), starts.end()) ||
      file.length("origin/positions") != documents) {
    file.throw_damaged("/origin does not span its documents");
  }
}

}  // namespace

void ShardReader::check(uint64_t vocab_size, DocumentVisitor* also) const {
  for (const std::string& name : file_->array_names()) {
    if (name != "data") ArrayStream(*file_, name).check_hash();
  }
  check_origins(*file_, entry_.documents);
  if (has(kSplitKeysArray) && file_->length(kSplitKeysArray) != entry_.documents) {
    file_->throw_damaged("its split keys do not fit its documents");
  }
  ColumnReader::check(*this);
  if (file_->element_bytes("data") != id_bytes_for(vocab_size)) {
    file_->throw_damaged("its ids are not of this tokenizer's width");
  }

  if (file_->lacks_data()) return;
  DigestMaker walk(id_bytes_for(vocab_size), also);
  walk_documents(*this, walk);
  if (walk.highest() >= vocab_size) {
    file_->throw_damaged(
        fmt::format("it has id {}, in a vocabulary of {}", walk.highest(), vocab_size));
  }
  if (walk.digest() != entry_.digest) file_->throw_damaged("its documents do not give its digest");
}

Digest ShardReader::digest_of(uint64_t first, uint64_t count) const {
  DigestMaker walk(file_->element_bytes("data"));
  walk_documents(*this, first, count, walk);
  return walk.digest();
}

}  // namespace tokenmill
