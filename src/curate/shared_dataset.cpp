#include "curate/shared_dataset.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <string>

#include "pipeline/shard_share.hpp"

namespace tokenmill {
namespace {

void broadcast_strings(const World& world, std::vector<std::string>& strings, uint64_t from) {
  std::string joined;
  for (const std::string& string : strings) joined += string + '\0';
  world.broadcast(joined, from);
  strings.clear();
  for (size_t at = 0; at < joined.size(); at += strings.back().size() + 1) {
    strings.emplace_back(&joined[at]);
  }
}

void broadcast_index(const World& world, Index& index, uint64_t from) {
  struct Scalars {
    uint64_t format_version = 0;
    uint64_t vocab_size = 0;
    std::optional<TokenId> bos_id;
    std::optional<TokenId> eos_id;
    Digest digest;
  };
  std::vector<Scalars> scalars{
      {index.format_version, index.vocab_size, index.bos_id, index.eos_id, index.digest}};
  world.broadcast(scalars, from);
  index.format_version = scalars[0].format_version;
  index.vocab_size = scalars[0].vocab_size;
  index.bos_id = scalars[0].bos_id;
  index.eos_id = scalars[0].eos_id;
  index.digest = scalars[0].digest;
  world.broadcast(index.kind, from);
  world.broadcast(index.job, from);
  for (auto* numbers :
       {&index.shard_bytes, &index.shard_digests, &index.document_starts, &index.token_starts}) {
    world.broadcast(*numbers, from);
  }
  for (auto* strings :
       {&index.shard_names, &index.shard_sources, &index.origin_folders, &index.field_names}) {
    broadcast_strings(world, *strings, from);
  }
  for (Histogram* histogram : {&index.histogram, &index.uncut_histogram}) {
    std::vector<uint64_t> counts(histogram->counts().begin(), histogram->counts().end());
    world.broadcast(counts, from);
    *histogram = Histogram(counts);
  }
}

// A byte for each shard: whether this rank sees it.
std::string visible_shards(const Layout& layout, const Index& index) {
  const std::vector<std::string>& names = index.shard_names;
  std::string is_seen(names.size(), '\0');
  if (!is_url(layout.folder()) && !path_exists(layout.shards())) return is_seen;
  for_each_name(layout.shards(), [&](const fs::path& file) {
    const auto [first, last] =
        std::equal_range(names.begin(), names.end(), "shards/" + file.string());
    if (first != last) is_seen[static_cast<size_t>(first - names.begin())] = 1;
  });
  return is_seen;
}

}  // namespace

uint64_t share_index(const World& world, const Layout& layout, Index& index, MemoryBudget& budget) {
  std::optional<FileStatus> status;
  world.together([&] { status = stat_file(layout.index()); });
  // If no rank sees it, rank 0 tries to read it, and so reports what is wrong.
  const uint64_t reader = world.min(status ? world.rank() : world.size()) % world.size();
  budget.charge(8 * world.max(status ? status->stamp.size : 0));
  world.together([&] {
    budget.check("the index of " + layout.folder().string());
    if (world.rank() == reader) index = read_index_alone(layout);
  });
  if (world.size() > 1) broadcast_index(world, index, reader);
  return reader;
}

std::vector<uint32_t> assign_shards(const World& world, const Layout& layout, const Index& index) {
  std::string own_view;
  world.together([&] { own_view = visible_shards(layout, index); });
  // Ranks that see the same shards have one view, which the first of them sends.
  std::vector<uint64_t> view_of(world.size());
  view_of[world.rank()] = world.first_with(hash_bytes(own_view));
  world.sum(view_of);
  std::vector<std::vector<bool>> views(world.size());
  for (uint64_t rank = 0; rank < world.size(); ++rank) {
    if (view_of[rank] != rank) continue;
    std::string view = own_view;
    world.broadcast(view, rank);
    views[rank].assign(view.begin(), view.end());
  }

  // Largest first, each to the rank that has least so far.
  std::vector<size_t> by_size(index.shard_names.size());
  std::iota(by_size.begin(), by_size.end(), size_t{0});
  std::ranges::stable_sort(by_size, std::greater(), [&](size_t i) { return index.shard_bytes[i]; });
  std::vector<uint32_t> ranks(by_size.size());
  std::vector<uint64_t> loads(world.size());
  world.together([&] {
    for (const size_t shard : by_size) {
      std::optional<uint32_t> best;
      for (uint32_t rank = 0; rank < world.size(); ++rank) {
        if (views[view_of[rank]][shard] && (!best || loads[rank] < loads[*best])) best = rank;
      }
      if (!best) {
        throw Error(
            "{} is missing on every host of this job; copy it here, or run a rank on the host that "
            "has it",
            (layout.folder() / index.shard_names[shard]).string());
      }
      ranks[shard] = *best;
      loads[*best] += index.shard_bytes[shard];
    }
  });
  return ranks;
}

}  // namespace tokenmill
