#include "input/bookkeeping.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "storage/storage.hpp"

namespace tokenmill {
namespace {

struct OwnName {
  /// Of a file or a folder. A final '*' stands for any digits, and a final '?' for any text.
  std::string_view name;
  /// If these are given, the name counts only where both lie beside it.
  std::array<std::string_view, 2> siblings = {};
};

constexpr std::array<std::string_view, 2> kInDataset{"job.jsonl", "shards"};

constexpr auto kOwnNames = std::to_array<OwnName>({
    {"_SUCCESS"},
    {"_metadata"},
    {"_common_metadata"},
    {"_committed_*"},
    {"_committed_vacuum*"},
    {"_started_*"},
    {"_temporary"},
    {"_spark_metadata"},
    {"_delta_log"},
    {"dataset_info.json"},
    {"dataset_infos.json"},
    {"dataset_dict.json"},
    {"state.json", {"dataset_info.json", "state.json"}},
    {"cache-?", {"dataset_info.json", "state.json"}},
    {"job.jsonl", kInDataset},
    {"hub_commits.json", kInDataset},
    {"index.h5", kInDataset},
    {"report.json", kInDataset},
    {"report.html", kInDataset},
    {"dropped.jsonl", kInDataset},
    {"shards", kInDataset},
    {"rejected", kInDataset},
    {"removed", kInDataset},
    {"tokenizer", kInDataset},
});

bool matches(std::string_view pattern, std::string_view name) {
  if (pattern.ends_with('?')) return name.starts_with(pattern.substr(0, pattern.size() - 1));
  if (!pattern.ends_with('*')) return name == pattern;
  pattern.remove_suffix(1);
  return name.starts_with(pattern) && name.size() > pattern.size() &&
         name.find_first_not_of("-0123456789", pattern.size()) == std::string_view::npos;
}

bool is_own_name(std::string_view folder, std::string_view name) {
  return std::any_of(kOwnNames.begin(), kOwnNames.end(), [&](const OwnName& own) {
    return matches(own.name, name) && std::ranges::all_of(own.siblings, [&](auto sibling) {
             return sibling.empty() || path_exists(fs::path(folder) / sibling);
           });
  });
}

}  // namespace

bool is_bookkeeping_member(std::string_view name) {
  if (name.substr(name.rfind('/') + 1).starts_with("cache-") && name.ends_with(".arrow"))
    return true;
  return std::ranges::any_of(fs::path(name), [](const fs::path& part) {
    return std::ranges::any_of(kOwnNames, [&](const OwnName& own) {
      return own.siblings[0].empty() && matches(own.name, part.native());
    });
  });
}

// save_to_disk leaves the shards of an earlier save in the folder, if their number has changed.
// Only those that state.json lists are the dataset.
bool Bookkeeping::is_stale_shard(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (!name.starts_with("data-") || !name.ends_with(".arrow") || is_web_url(path)) return false;
  const std::string state_path =
      std::string(path.substr(0, path.size() - name.size())) + "state.json";
  if (std::exchange(state_path_, state_path) != state_path) {
    const std::optional<FileStatus> status = stat_file(state_path);
    const bool fits =
        status && status->kind == FileStatus::Kind::file && status->stamp.size <= kMiB;
    state_ = fits ? read_file(state_path) : "";
  }
  return state_.find(R"("_data_files")") != std::string::npos &&
         state_.find('"' + std::string(name) + '"') == std::string::npos;
}

bool Bookkeeping::contains(uint64_t input) {
  if (inputs_.size() == 1 && !inputs_.entries()[input].is_from_folder) return false;
  std::string_view path = inputs_.path(input);
  if (is_stale_shard(path)) return true;
  std::string_view folder;
  for (ptrdiff_t depth = 0; !path.empty(); ++depth) {
    if (depth == 1 && path == plain_folder_) return false;
    const size_t start = path.rfind('/') + 1;
    if (is_own_name(path.substr(0, start), path.substr(start))) {
      if (!names_) names_.emplace(inputs_);
      return depth <= std::ranges::count((*names_)[input], '/');
    }
    path = path.substr(0, std::max<size_t>(start, 1) - 1);
    if (depth == 0) folder = path;
  }
  plain_folder_ = folder;
  return false;
}

}  // namespace tokenmill
