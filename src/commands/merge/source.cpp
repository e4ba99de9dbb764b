#include "commands/merge/source.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "checkpoint/job_options.hpp"
#include "checkpoint/shard_source.hpp"
#include "core/numbers.hpp"

namespace tokenmill {
namespace {

struct FirstSeen {
  size_t source = 0;
  uint64_t identity = 0;
};

void refuse_mixed_rules(std::span<const MergeSource> sources) {
  const MergeSource* other = nullptr;
  std::set<uint64_t> revisions;
  for (const MergeSource& source : sources) {
    for (const std::string& name : source.index.shard_names) {
      const ShardReader shard(source.layout.folder() / name, Fetch::without_bulk);
      const bool differs =
          has_other_rules(shard.rules_revision(), ShardSource(shard).options_json());
      if (differs) other = &source;
      revisions.insert(shard.rules_revision());
    }
  }
  if (other == nullptr || revisions.size() == 1) return;
  throw Error(
      "{} was made by another version of tokenmill, whose ids differ for some conversations and "
      "--text-pattern values; convert it again before you merge it",
      other->layout.folder().string());
}

void warn_of_shared_files(Console& console, const MergeSource& source, const MergeSource& earlier,
                          const std::set<std::string>& paths) {
  constexpr size_t kMaxNamed = 5;
  if (source.index.digest == earlier.index.digest) return;  // That has its own warning.
  std::vector<std::string> named(paths.begin(), paths.end());
  named.resize(std::min(named.size(), kMaxNamed));
  console.message(fmt::format("warning: {} and {} share {}, whose documents are kept twice: {}{}",
                              earlier.layout.folder().string(), source.layout.folder().string(),
                              format_count(paths.size(), "input file"), fmt::join(named, ", "),
                              paths.size() > kMaxNamed ? " and more" : ""));
}

}  // namespace

void compare_sources(Console& console, std::span<MergeSource> sources) {
  refuse_mixed_rules(sources);
  std::unordered_map<uint64_t, size_t> source_of_file;
  std::unordered_map<uint64_t, FirstSeen> by_origin;
  for (size_t number = 0; number < sources.size(); ++number) {
    MergeSource& source = sources[number];
    std::map<size_t, std::set<std::string>> shared;
    for (size_t i = 0; i < source.index.shard_names.size(); ++i) {
      const ShardReader shard(source.layout.shard(source.index.shard_begin(i)),
                              Fetch::without_bulk);
      const ShardSource made_from(shard);
      for (const FileTotal& file : shard.file_totals()) {
        const std::string origin = source.index.origin_path(i, file.path);
        const uint64_t identity = made_from.identity_of(file.path);
        const size_t first = source_of_file.try_emplace(identity, number).first->second;
        if (first != number) shared[first].insert(origin);
        const FirstSeen seen =
            by_origin.try_emplace(hash_bytes(origin), FirstSeen{number, identity}).first->second;
        if (seen.source != number && seen.identity != identity) {
          source.has_ambiguous_origins = sources[seen.source].has_ambiguous_origins = true;
        }
      }
    }
    for (const auto& [first, paths] : shared)
      warn_of_shared_files(console, source, sources[first], paths);
  }
}

}  // namespace tokenmill
