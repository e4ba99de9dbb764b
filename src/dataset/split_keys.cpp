#include "dataset/split_keys.hpp"

#include <optional>

#include "dataset/array_stream.hpp"
#include "dataset/shard_walk.hpp"

namespace tokenmill {
namespace {

class KeyMaker final : public DocumentVisitor {
 public:
  KeyMaker(const ShardReader& shard, const std::function<void(uint64_t)>& visit) : visit_(visit) {
    if (shard.has(kSplitKeysArray)) stored_.emplace(shard.file(), kSplitKeysArray);
  }

  void add_ids(std::string_view ids) override { hasher_.add(ids); }

  void end_document() override {
    const uint64_t stored = stored_ ? stored_->take_count() : 0;
    visit_(stored != 0 ? stored : hasher_.value());
    hasher_.reset();
  }

 private:
  const std::function<void(uint64_t)>& visit_;
  std::optional<ArrayStream> stored_;
  Hasher hasher_;
};

}  // namespace

bool has_split_keys(const ShardReader& shard) {
  return shard.has(kSplitKeysArray) || shard.tally().records_split == 0;
}

void walk_split_keys(const ShardReader& shard, const std::function<void(uint64_t)>& visit) {
  KeyMaker keys(shard, visit);
  walk_documents(shard, keys);
}

}  // namespace tokenmill
