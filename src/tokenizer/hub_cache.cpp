#include "tokenizer/hub_cache.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/tokenizer_file.hpp"
#include "core/utf8.hpp"
#include "storage/pending_file.hpp"
#include "storage/remote/settings.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kMaxFileBytes = 256 * kMiB;

fs::path shared_cache() {
  const std::string named = first_variable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"});
  return named.empty() ? hub_home() / "hub" : fs::path(named);
}

fs::path own_cache() {
  const std::string named = first_variable({"HF_ASSETS_CACHE"});
  return (named.empty() ? hub_home() / "assets" : fs::path(named)) / "tokenmill";
}

std::string folder_name(const HubRepository& model) {
  std::string name = "models--" + model.id;
  const size_t slash = name.find('/');
  return slash == std::string::npos ? name : name.replace(slash, 1, "--");
}

// Ours has a ref for each commit too, which shows that its folder is complete.
fs::path own_ref(const HubRepository& model, const std::string& revision) {
  return own_cache() / folder_name(model) / "refs" / percent_encode(revision);
}

bool is_usual_model(std::string_view name) { return std::ranges::count(kModelFileNames, name) > 0; }

bool is_other_model(std::string_view name) {
  return name.find('/') == name.npos && !name.starts_with('.') &&
         (name.ends_with(".model") || name.ends_with(".tiktoken") ||
          name.starts_with("tokenizer.model.v"));
}

bool is_setting(std::string_view name) {
  constexpr auto kOthers = std::to_array<std::string_view>(
      {kMergesFile, "generation_config.json", "preprocessor_config.json", "processor_config.json",
       "video_preprocessor_config.json"});
  const fs::path path(name);
  return std::ranges::count(kSettingsFileNames, name) +
                 std::ranges::count(kChatTemplateNames, name) + std::ranges::count(kOthers, name) >
             0 ||
         (path.parent_path() == kChatTemplateFolder && path.extension() == ".jinja");
}

// Empty if there is no model among them. Beside a tokenizer.json, other models are never read.
std::vector<std::string> needed_among(std::vector<std::string> names) {
  const bool has_json = std::ranges::count(names, kModelFileNames.front()) > 0;
  const auto is_model = [&](const std::string& name) {
    return has_json ? name == kModelFileNames.front()
                    : is_usual_model(name) || is_other_model(name);
  };
  if (std::ranges::none_of(names, is_model)) return {};
  std::erase_if(names, [&](const std::string& name) {
    return !is_model(name) && (!is_setting(name) || (has_json && name == kMergesFile));
  });
  std::ranges::sort(names);
  return names;
}

}  // namespace

std::optional<HubRepository> hub_model_named(const fs::path& value) {
  const std::string& text = value.native();
  HubRepository model{"models", text.substr(0, text.find('@'))};
  if (model.id.size() < text.size()) model.revision = text.substr(model.id.size() + 1);
  const fs::path extension = fs::path(model.id).extension();
  if (!is_hub_id(model.id) || model.revision.empty() || model.revision.find("..") != text.npos ||
      extension == ".json" || extension == ".model" || extension == ".tiktoken" ||
      path_exists(value)) {
    return {};
  }
  return model;
}

std::vector<std::string> tokenizer_files_of(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::path& below : {fs::path(), fs::path(kChatTemplateFolder)}) {
    if (!is_folder(folder / below)) continue;
    for_each_name(folder / below, [&](const fs::path& name) { names.push_back(below / name); });
  }
  return needed_among(std::move(names));
}

std::optional<fs::path> find_cached_model(const HubRepository& model) {
  const fs::path shared = shared_cache() / folder_name(model);
  std::string commit = model.revision;
  if (const fs::path ref = shared / "refs" / model.revision; try_stat_file(ref))
    commit = trimmed(read_file(ref));
  if (!tokenizer_files_of(shared / "snapshots" / commit).empty())
    return shared / "snapshots" / commit;
  const fs::path ref = own_ref(model, model.revision);
  if (!try_stat_file(ref)) return {};
  const fs::path folder = own_cache_folder(model, std::string(trimmed(read_file(ref))));
  return tokenizer_files_of(folder).empty() ? std::nullopt : std::optional(folder);
}

void throw_not_cached(const HubRepository& model) {
  throw Error(
      "{} is no file or folder, and no model in the Hugging Face cache at {}; check --tokenizer, "
      "or {}",
      model.id, shared_cache().string(),
      is_hub_offline() ? "unset HF_HUB_OFFLINE to download it"
                       : "download it by giving it to tokenmill convert or estimate");
}

fs::path own_cache_folder(const HubRepository& model, const std::string& commit) {
  return own_cache() / folder_name(model) / "snapshots" / commit;
}

void mark_cached(const HubRepository& model, const std::string& commit) {
  make_folder(own_ref(model, commit).parent_path());
  for (const std::string& revision : {commit, model.revision})
    write_file(own_ref(model, revision), commit);
}

fs::path download_model(const HubRepository& model) {
  if (is_hub_offline()) throw_not_cached(model);
  const auto [commit, files] = look_up(model);
  const std::vector<std::string> needed = needed_among(files);
  if (needed.empty()) {
    throw Error(
        "{} on the hub has no tokenizer at its top; download its folder, and give that to "
        "--tokenizer",
        model.id);
  }
  fs::path folder = own_cache_folder(model, commit);
  for (const std::string& name : needed) {
    make_folder((folder / name).parent_path());
    if (!path_exists(folder / name))
      download({model.kind, model.id, commit}, name, folder / name, kMaxFileBytes);
  }
  mark_cached(model, commit);
  return folder;
}

}  // namespace tokenmill
