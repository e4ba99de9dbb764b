#include "curate/sources.hpp"

#include <algorithm>
#include <string>

#include "curate/shared_dataset.hpp"
#include "dataset/shard_walk.hpp"
#include "pipeline/saved_tokenizer.hpp"
#include "pipeline/shard_share.hpp"
#include "tokenizer/source.hpp"

namespace tokenmill {
namespace {

const SourceShard& find_shard(std::span<const SourceShard> shards, uint64_t unit) {
  return *std::prev(std::ranges::upper_bound(shards, unit, {}, &SourceShard::first_unit));
}

void check_comparable(SourceDataset& other, const SourceDataset& curated, Dedup dedup) {
  const std::string name = other.layout.folder().string();
  if (other.index.kind != curated.index.kind) {
    throw Error("{} is a {} dataset, and {} is a {} dataset; --against needs the same kind", name,
                other.index.kind, curated.layout.folder().string(), curated.index.kind);
  }
  const std::optional<std::string> difference =
      token_difference(other.index.job, curated.index.job);
  other.has_same_ids = !difference;
  const bool is_text = curated.index.kind == "text";
  if (!difference || (dedup == Dedup::near && is_text)) return;
  throw Error(
      "{} {}, unlike {}, so no ids would be equal; {}convert it again with the same options", name,
      *difference, curated.layout.folder().string(),
      is_text ? "give --dedup near, which compares words, or " : "");
}

}  // namespace

Sources::Sources(const World& world, const CurateOptions& options, MemoryBudget& budget) {
  std::vector<fs::path> folders = options.against;
  folders.push_back(options.source);
  for (const fs::path& folder : folders) {
    world.together([&] {
      if (!is_same_file(folder, options.output.folder)) return;
      throw Error("{} is both read and the output; give a new --output", folder.string());
    });
    SourceDataset& dataset = datasets_.emplace_back(SourceDataset{Layout(folder), {}});
    dataset.index_rank = share_index(world, dataset.layout, dataset.index, budget);
    budget.charge(4 * sizeof(SourceShard) * dataset.index.shard_names.size());
  }
  world.together([&] {
    for (size_t i = 0; i + 1 < datasets_.size(); ++i) {
      if (is_same_file(folders[i], options.source)) {
        throw Error(
            "{} is both curated and --against, so all of it would be removed; leave that --against "
            "out",
            folders[i].string());
      }
      check_comparable(datasets_[i], curated(), *options.dedup);
    }
  });
  list_shards(world);
  check_shards(world);
}

void Sources::list_shards(const World& world) {
  std::vector<uint64_t> slots(world.size());
  uint64_t unit = 0;
  for (size_t number = 0; number < datasets_.size(); ++number) {
    SourceDataset& dataset = datasets_[number];
    const std::vector<uint32_t> ranks = assign_shards(world, dataset.layout, dataset.index);
    const std::vector<uint64_t>& starts = dataset.index.document_starts;
    dataset.first_unit = unit;
    for (size_t i = 0; i < ranks.size(); ++i) {
      const uint64_t count = (starts[i + 1] - starts[i]) / documents_per_unit();
      shards_.push_back({number, i, unit, count, ranks[i], slots[ranks[i]]});
      if (ranks[i] == world.rank()) own_.push_back(shards_.back());
      slots[ranks[i]] += count;
      unit += count;
    }
  }
}

void Sources::check_shards(const World& world) {
  checksums_.resize(datasets_.size());
  world.together([&] {
    for (SourceShard& shard : own_) {
      const Index& index = datasets_[shard.dataset].index;
      const std::string facts = fmt::format("{} {} {}", index.job, index.shard_names[shard.number],
                                            content_checksum(*open(shard, Fetch::without_bulk)));
      shard.checksum = hash_bytes(facts);
      checksums_[shard.dataset] += shard.checksum;
    }
  });
  world.sum(checksums_);
}

std::span<const SourceShard> Sources::own_curated() const {
  return {std::ranges::find(own_, datasets_.size() - 1, &SourceShard::dataset), own_.end()};
}

const SourceShard& Sources::shard_of(uint64_t unit) const { return find_shard(shards_, unit); }

const SourceShard& Sources::own_shard_of(uint64_t unit) const { return find_shard(own_, unit); }

std::unique_ptr<ShardReader> Sources::open(const SourceShard& shard, Fetch fetch) const {
  const SourceDataset& dataset = datasets_[shard.dataset];
  const fs::path path = dataset.layout.shard(begin_of(shard));
  check_shard_size(dataset.layout, dataset.index, shard.number);
  auto reader = std::make_unique<ShardReader>(path, fetch);
  if (!dataset.index.records(shard.number, reader->entry())) {
    throw_fault(path, "is not the shard that the index records");
  }
  return reader;
}

uint64_t Sources::memory_to_load_texts() const {
  uint64_t most = 0;
  for (size_t number = 0; number < datasets_.size(); ++number) {
    if (std::ranges::count(own_, number, &SourceShard::dataset) == 0) continue;
    const SourceDataset& dataset = datasets_[number];
    most = std::max(most, saved_tokenizer_source(dataset.layout, dataset.index).memory_to_load());
  }
  return most;
}

const TokenTexts& Sources::load_texts(size_t dataset) {
  const bool is_loaded =
      texts_ && (dataset == dataset_of_texts_ ||
                 (datasets_[dataset].has_same_ids && datasets_[dataset_of_texts_].has_same_ids));
  if (is_loaded) return *texts_;
  texts_.reset();
  const SourceDataset& source = datasets_[dataset];
  texts_.emplace(*load_saved_tokenizer(source.layout, source.index));
  trim_heap();
  if (texts_->size() != source.index.vocab_size) {
    throw_fault(source.layout.tokenizer(), "is not the tokenizer that was used");
  }
  dataset_of_texts_ = dataset;
  return *texts_;
}

}  // namespace tokenmill
