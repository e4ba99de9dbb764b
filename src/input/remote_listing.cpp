#include "input/remote_listing.hpp"

#include "core/error.hpp"
#include "input/glob.hpp"
#include "storage/remote/store.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

void throw_no_object(const std::string& url) {
  HttpResponse not_found;
  not_found.status = 404;
  store_of(url).refuse("find any input at " + without_secrets(url), not_found);
}

}  // namespace

void for_each_remote_input(const std::string& url, const fs::path& output, HubCommits& commits,
                           const std::function<void(const ListedFile&)>& visit) {
  const std::string pinned = is_hub_url(url) ? pin_hub_url(url, commits) : url;
  const std::optional<FileStatus> status = stat_file(pinned);
  if (status && status->kind == FileStatus::Kind::file) {
    return visit({pinned, without_secrets(pinned).rfind('/') + 1, status->stamp, false});
  }
  if (is_web_url(url) || (!status && !has_wildcard(pinned))) throw_no_object(url);

  const size_t folder_end = status ? pinned.size() : pinned.rfind('/', pinned.find_first_of("*?["));
  std::string folder = pinned.substr(0, folder_end);
  if (!folder.ends_with('/')) folder += '/';
  const std::string pattern = status ? "" : pinned.substr(folder_end + 1);
  const std::string in_output = is_url(output) ? (output / "").string() : "";
  bool has_found = false;
  for_each_object(folder, [&](std::string_view name, FileStamp stamp) {
    const std::string location = folder + std::string(name);
    const bool is_named = !pattern.empty() && matches_glob(pattern, name);
    if (is_hidden_path(name) || (!in_output.empty() && location.starts_with(in_output)) ||
        (!is_named && !matches_glob(pattern + "/**", name))) {
      return;
    }
    has_found = true;
    visit({location, folder.size(), stamp, !is_named});
  });
  if (has_found) return;
  if (!status) throw Error("no file matches {} outside the output; check the pattern", url);
  throw Error("{} holds no input (hidden files and the output are passed over); check the path",
              url);
}

}  // namespace tokenmill
