#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "storage/file.hpp"

// The Hugging Face hub.

namespace tokenmill {

/// The commit that each revision stood for when a job first used it. A key looks like
/// "datasets/ORG/NAME@main".
using HubCommits = std::map<std::string, std::string>;

/// A repository at one revision.
struct HubRepository {
  /// "datasets" or "models".
  std::string kind;
  /// "ORG/NAME".
  std::string id;
  std::string revision = "main";

  [[nodiscard]] std::string key() const { return kind + '/' + id + '@' + revision; }
};

struct HubUrl {
  /// Reads hf://datasets/ORG/NAME[@REV]/PATH, or throws.
  static HubUrl parse(std::string_view url);

  HubRepository repository;
  std::string path;
};

struct HubSnapshot {
  std::string commit;
  /// The paths of its files. Empty for a dataset, which may have millions.
  std::vector<std::string> files;
};

/// Whether `text` is one or two words of letters, digits and "-_.", with a slash between them.
bool is_hub_id(std::string_view text);
bool is_commit(std::string_view revision);

/// Whether HF_HUB_OFFLINE is on.
bool is_hub_offline();

/// Asks the hub what a revision is now.
HubSnapshot look_up(const HubRepository& repository);

/// The URL with its revision replaced by a commit, which is taken from `commits` or added to it.
std::string pin_hub_url(std::string_view url, HubCommits& commits);

/// Publishes a file of the repository at `target`. Throws if it has over `max_bytes`.
void download(const HubRepository& repository, const std::string& path, const fs::path& target,
              uint64_t max_bytes);

/// Where huggingface_hub keeps its token and caches: HF_HOME, or its default.
fs::path hub_home();

}  // namespace tokenmill
