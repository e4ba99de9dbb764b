#include "pipeline/hub_sources.hpp"

#include <nlohmann/json.hpp>

#include "core/hash.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"
#include "tokenizer/hub_cache.hpp"

namespace tokenmill {
namespace {

// `target` is set on the ranks that write a copy.
void send_file(const World& world, const fs::path& source, const std::optional<fs::path>& target) {
  std::optional<File> file;
  std::optional<PendingFile> copy;
  world.together([&] {
    if (world.is_leader()) file = File::open(source);
    if (target) make_folder(target->parent_path());
    if (target) copy.emplace(*target);
  });
  std::string block(kMiB, '\0');
  for (uint64_t at = 0; !block.empty(); at += block.size()) {
    world.on_leader([&] { block.resize(file->read_at(at, block)); });
    world.broadcast(block);
    world.together([&] {
      if (copy) copy->append(block);
    });
  }
  world.together([&] {
    if (copy) copy->commit();
  });
}

// From the leader's `folder` to the first rank of each host that lacks the model.
void send_model(const World& world, const HubRepository& pinned, const fs::path& folder,
                bool is_receiver) {
  std::vector<std::string> names;
  world.on_leader([&] { names = tokenizer_files_of(folder); });
  names.resize(world.max(names.size()));
  for (std::string& name : names) {
    world.broadcast(name);
    send_file(world, folder / name,
              is_receiver ? std::optional(own_cache_folder(pinned, pinned.revision) / name)
                          : std::nullopt);
  }
  world.together([&] {
    if (is_receiver) mark_cached(pinned, pinned.revision);
  });
}

fs::path find_or_download(Console& console, const HubRepository& model, HubCommits& commits) {
  HubRepository wanted = model;
  if (const auto pinned = commits.find(model.key()); pinned != commits.end())
    wanted.revision = pinned->second;
  std::optional<fs::path> folder = find_cached_model(wanted);
  if (!folder) {
    // A mistyped path in a folder that exists must not go to the network.
    if (model.id.find('/') != std::string::npos && is_folder(fs::path(model.id).parent_path())) {
      throw Error(
          "{} is no file or folder; check --tokenizer, or if it is a model on the hub, run "
          "the command in another folder",
          model.id);
    }
    try {
      folder = download_model(wanted);
    } catch (const IoError& error) {
      throw IoError("{} is no file or folder here, and {}", model.id, error.what());
    }
    console.message(
        fmt::format("downloaded the tokenizer of {} to {}", model.id, folder->string()));
  }
  if (is_commit(folder->filename().native())) commits[model.key()] = folder->filename();
  return *folder;
}

}  // namespace

HubCommits read_hub_commits(const Layout& layout) {
  HubCommits commits;
  const std::optional<FileStatus> status = try_stat_file(layout.hub_commits());
  if (!status || status->stamp.size > kMiB) return commits;
  const nlohmann::json saved =
      nlohmann::json::parse(read_file(layout.hub_commits()), nullptr, false);
  for (const auto& [key, commit] : saved.items()) {
    if (commit.is_string() && is_commit(commit.get<std::string>())) commits[key] = commit;
  }
  return commits;
}

void save_hub_commits(const Layout& layout, const HubCommits& commits) {
  if (commits == read_hub_commits(layout)) return;
  if (commits.empty()) return remove_file(layout.hub_commits());
  write_file(
      layout.hub_commits(),
      nlohmann::json(commits).dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
}

fs::path fetch_tokenizer(const Context& context, const fs::path& name, HubCommits& commits) {
  const World& world = context.world;
  std::optional<HubRepository> model;
  fs::path folder;
  world.together([&] {
    model = hub_model_named(name);
    if (model && world.is_leader()) folder = find_or_download(context.console, *model, commits);
  });
  std::string commit = folder.filename();
  world.broadcast(commit);
  if (commit.empty()) return name;

  std::optional<fs::path> cached;
  world.together([&] {
    if (!model) return;
    model->revision = commit;
    cached = world.is_leader() ? folder : find_cached_model(*model);
  });
  const bool is_lacking = model && !cached;
  if (world.max(is_lacking ? 1 : 0) == 0) return cached.value_or(name);
  // Ranks of one host may have different caches.
  const uint64_t place =
      is_lacking ? hash_bytes(own_cache_folder(*model, commit).native()) + world.host() : 0;
  send_model(world, model.value_or(HubRepository()), folder,
             world.first_with(place) == world.rank() && is_lacking);
  return is_lacking ? own_cache_folder(*model, commit) : cached.value_or(name);
}

}  // namespace tokenmill
