// The parts of ShardReader that go through all of a shard's content.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "dataset/array_stream.hpp"
#include "dataset/column_reader.hpp"
#include "dataset/shard_reader.hpp"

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

// Walks the arrays that make a document's hash side by side.
class DocumentWalk {
 public:
  DocumentWalk(const Hdf5File& file, uint64_t first)
      : file_(file),
        offsets_(file, "offsets", first),
        at_(offsets_.take_count()),
        data_(file, "data", at_) {
    if (file.has("loss_mask")) mask_.emplace(file, "loss_mask", at_);
    if (!file.has("media")) return;
    media_at_ = media_offsets_.emplace(file, "media/offsets", first).take_count();
    media_paths_.emplace(file, "media/paths", media_at_);
  }

  Digest digest_of_next(uint64_t documents) {
    Digest digest;
    for (; documents > 0; --documents) {
      const uint64_t end = offsets_.take_count();
      if (end < at_) file_.throw_damaged("/offsets is disordered");
      hasher_.reset();
      const uint64_t length = end - at_;
      while (at_ < end) take_ids(end - at_);
      if (mask_) take_mask(length);
      if (media_offsets_) take_media(media_offsets_->take_count());
      digest.add_document(hasher_.value());
    }
    return digest;
  }

  [[nodiscard]] uint64_t at() const { return at_; }
  [[nodiscard]] uint64_t highest() const { return highest_; }
  void check_hash() { data_.check_hash(); }

 private:
  void take_ids(uint64_t most) {
    const std::string_view ids = data_.take(most);
    hasher_.add(ids);
    at_ += ids.size() / data_.row_bytes();
    highest_ =
        std::max(highest_, data_.row_bytes() == sizeof(uint32_t) ? highest_id<uint32_t>(ids)
                                                                 : highest_id<uint16_t>(ids));
  }

  void take_mask(uint64_t length) {
    while (length > 0) {
      const std::string_view bytes = mask_->take(length);
      hasher_.add(bytes);
      length -= bytes.size() / mask_->row_bytes();
    }
  }

  void take_media(uint64_t end) {
    static constexpr char kEnd = '\0';
    for (; media_at_ < end; ++media_at_) {
      hasher_.add(media_paths_->take_string());
      hasher_.add({&kEnd, 1});
    }
  }

  const Hdf5File& file_;
  ArrayStream offsets_;
  uint64_t at_;
  ArrayStream data_;
  std::optional<ArrayStream> mask_;
  std::optional<ArrayStream> media_offsets_;
  std::optional<ArrayStream> media_paths_;
  uint64_t media_at_ = 0;
  Hasher hasher_;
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

void ShardReader::check(uint64_t vocab_size) const {
  for (const std::string& name : file_->array_names()) {
    if (name != "data") ArrayStream(*file_, name).check_hash();
  }
  check_origins(*file_, entry_.documents);
  ColumnReader::check(*this);
  if (file_->element_bytes("data") != id_bytes_for(vocab_size)) {
    file_->throw_damaged("its ids are not of this tokenizer's width");
  }

  if (file_->lacks_data()) return;
  DocumentWalk walk(*file_, 0);
  if (walk.at() != 0) file_->throw_damaged("/offsets does not start at zero");
  const Digest digest = walk.digest_of_next(entry_.documents);
  walk.check_hash();
  if (walk.at() != entry_.tokens) file_->throw_damaged("/offsets does not span /data");
  if (walk.highest() >= vocab_size) {
    file_->throw_damaged(
        fmt::format("it has id {}, in a vocabulary of {}", walk.highest(), vocab_size));
  }
  if (digest != entry_.digest) file_->throw_damaged("its documents do not give its digest");
}

Digest ShardReader::digest_of(uint64_t first, uint64_t count) const {
  return DocumentWalk(*file_, first).digest_of_next(count);
}

}  // namespace tokenmill
