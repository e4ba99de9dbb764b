#include "pipeline/source_totals.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "checkpoint/shard_source.hpp"

namespace tokenmill {
namespace {

using SourceNames = std::set<std::string_view>;

constexpr size_t kWholePath = SIZE_MAX;

// "a/b/c.txt" is "a/" at depth 1, "a/b/" at depth 2, and itself from there on.
std::string_view path_to_depth(std::string_view path, size_t depth) {
  for (size_t i = 0; i < path.size(); ++i) {
    if (path[i] == '/' && --depth == 0) return path.substr(0, i + 1);
  }
  return path;
}

// Nothing if they are too many.
std::optional<SourceNames> all_names_at(const InputList& inputs, size_t depth) {
  SourceNames names;
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    names.insert(names.end(), path_to_depth(inputs.path(input), depth));
    if (names.size() > kMaxSources) return {};
  }
  return names;
}

// By the bytes in a run of neighbouring inputs, which needs no table of all names.
SourceNames largest_names_at(const InputList& inputs, size_t depth) {
  std::multimap<uint64_t, std::string_view, std::greater<>> largest;
  for (uint64_t input = 0; input < inputs.size();) {
    const std::string_view name = path_to_depth(inputs.path(input), depth);
    uint64_t bytes = 0;
    for (; input < inputs.size() && path_to_depth(inputs.path(input), depth) == name; ++input) {
      bytes += inputs.shape(input).weight;
    }
    largest.emplace(bytes, name);
    if (largest.size() > kMaxSources) largest.erase(std::prev(largest.end()));
  }
  SourceNames names;
  for (const auto& [bytes, name] : largest) names.insert(name);
  return names;
}

/// The paths cut at one depth, and those of them that the report names.
struct SourceLevel {
  size_t depth = 0;
  SourceNames names;
};

// The deepest level that can be named in full. One name for everything would say nothing, so then
// it is the largest of the level below.
SourceLevel choose_source_level(const InputList& inputs) {
  if (auto files = all_names_at(inputs, kWholePath)) return {kWholePath, std::move(*files)};
  SourceLevel level;
  while (auto names = all_names_at(inputs, level.depth + 1)) {
    level = {level.depth + 1, std::move(*names)};
  }
  if (level.names.size() > 1) return level;
  return {level.depth + 1, largest_names_at(inputs, level.depth + 1)};
}

/// By source, in arrays that ranks can sum.
struct SourceCounts {
  std::array<uint64_t, kMaxSources + 1> documents{};
  std::array<uint64_t, kMaxSources + 1> tokens{};
  std::array<uint64_t, kMaxSources + 1> text_bytes{};
  std::array<uint64_t, kMaxSources + 1> text_tokens{};
};

// Inputs go by number, since an earlier run or another host may have had other paths for them.
void count_by_source(const Layout& layout, const ShardEntry& entry,
                     std::span<const SourceNumber> source_of, SourceCounts& counts) {
  const auto add = [&](uint64_t input, const auto& total) {
    counts.documents[source_of[input]] += total.documents;
    counts.tokens[source_of[input]] += total.tokens;
  };
  const auto add_text = [&](uint64_t input, TextSize text) {
    counts.text_bytes[source_of[input]] += text.bytes;
    counts.text_tokens[source_of[input]] += text.tokens;
  };
  const auto& [begin, end] = entry.part;
  const auto spanned = source_of.subspan(begin.input, end.input - begin.input + 1);
  if (entry.documents == 0 ||
      std::ranges::adjacent_find(spanned, std::not_equal_to()) == spanned.end()) {
    add_text(begin.input, entry.text);
    return add(begin.input, entry);
  }
  const ShardReader shard(layout.shard(begin), Fetch::without_bulk);
  const ShardSource source(shard);
  uint64_t next = begin.input;
  for (const FileTotal& file : shard.file_totals()) {
    const std::optional<uint64_t> input = source.input_named(file.path, next);
    if (!input) {
      throw Error(
          "{} has documents of {}, which it did not read; remove it and run the command again",
          layout.shard(begin).string(), file.path);
    }
    add(*input, file);
    next = *input;  // It may be an archive with more members.
  }
  if (!shard.has(kInputTextsArray)) return add_text(next, entry.text);
  for (const InputText& row : shard.rows<InputText>(kInputTextsArray))
    add_text(row.input, row.text);
}

}  // namespace

std::vector<SourceNumber> assign_sources(const InputList& inputs, std::span<SourceTotal> totals) {
  const SourceLevel level = choose_source_level(inputs);
  const std::vector<std::string_view> names(level.names.begin(), level.names.end());
  for (size_t i = 0; i < names.size(); ++i) totals[i].name = source_name(names[i]);
  std::vector<SourceNumber> source_of(inputs.size(), kMaxSources);
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    const std::string_view name = path_to_depth(inputs.path(input), level.depth);
    const auto found = std::lower_bound(names.begin(), names.end(), name);
    if (found != names.end() && *found == name) {
      source_of[input] = static_cast<SourceNumber>(found - names.begin());
    }
    ++totals[source_of[input]].files;
  }
  return source_of;
}

std::vector<SourceTotal> totals_by_source(const World& world, const InputList& inputs,
                                          const Layout& layout,
                                          std::span<const ShardEntry> shards) {
  std::vector<SourceTotal> totals(kMaxSources + 1);
  std::vector<SourceNumber> source_of;
  world.on_leader([&] { source_of = assign_sources(inputs, totals); });
  world.broadcast(source_of);

  SourceCounts counts;
  world.together([&] {
    for (const ShardEntry& shard : shards) count_by_source(layout, shard, source_of, counts);
  });
  for (auto* each : {&counts.documents, &counts.tokens, &counts.text_bytes, &counts.text_tokens})
    world.sum(*each);
  for (size_t i = 0; i < totals.size(); ++i) {
    totals[i].documents = counts.documents[i];
    totals[i].tokens = counts.tokens[i];
    totals[i].text = {counts.text_bytes[i], counts.text_tokens[i]};
  }
  return rank_sources(totals);
}

}  // namespace tokenmill
