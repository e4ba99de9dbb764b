// Sends each operation to the local filesystem or to the store behind a URL. A store has no
// folders: a folder exists while there is an object below it.

#include "storage/storage.hpp"

#include "storage/pending_file.hpp"
#include "storage/posix/posix.hpp"
#include "storage/remote/hub.hpp"
#include "storage/remote/s3.hpp"
#include "storage/remote/store.hpp"

namespace tokenmill {
namespace {

bool is_root_of_store(const std::string& url) {
  if (is_s3_url(url)) return S3Url::parse(url).key.empty();
  return is_hub_url(url) && HubUrl::parse(url).path.empty();
}

// Some servers give an empty object for a folder.
std::optional<FileStatus> stat_url(const std::string& url) {
  if (is_root_of_store(url)) return FileStatus{FileStatus::Kind::folder, {}};
  Store& store = store_of(url);
  std::optional<ObjectStatus> object;
  if (is_web_url(url) || !url.ends_with('/')) object = store.stat(url);
  bool has_children = false;
  if (!object || object->stamp.size == 0) {
    store.list(url, ListDepth::children,
               [&](const ListedObject&) { return !(has_children = true); });
  }
  if (has_children) return FileStatus{FileStatus::Kind::folder, {}};
  if (!object) return {};
  return FileStatus{FileStatus::Kind::file, object->stamp};
}

}  // namespace

std::optional<FileStatus> stat_file(const fs::path& path) {
  return is_url(path) ? stat_url(path) : posix::stat_file(path);
}

std::optional<FileStatus> try_stat_file(const fs::path& path) {
  return is_url(path) ? stat_url(path) : posix::try_stat_file(path);
}

bool is_folder(const fs::path& path) {
  const std::optional<FileStatus> status = try_stat_file(path);
  return status && status->kind == FileStatus::Kind::folder;
}

bool is_same_file(const fs::path& first, const fs::path& second) {
  std::error_code ignored;
  return is_url(first) ? first / "" == second / "" : fs::equivalent(first, second, ignored);
}

void make_folder(const fs::path& path) {
  if (!is_url(path)) posix::make_folder(path);
}

void sync_folder(const fs::path& path) {
  if (!is_url(path)) posix::sync_folder(path);
}

void for_each_name(const fs::path& folder, const std::function<void(const fs::path&)>& visit) {
  if (!is_url(folder)) return posix::for_each_name(folder, visit);
  store_of(folder.native()).list(folder, ListDepth::children, [&](const ListedObject& object) {
    visit(object.name);
    return true;
  });
}

void for_each_object(const std::string& folder,
                     const std::function<void(std::string_view, FileStamp)>& visit) {
  store_of(folder).list(folder, ListDepth::all_objects, [&](const ListedObject& object) {
    if (object.stamp) visit(object.name, *object.stamp);
    return true;
  });
}

void link_or_copy(const fs::path& source, const fs::path& target) {
  if (!is_url(source) && !is_url(target) && posix::try_link(source, target)) return;
  PendingFile copy(target);
  File::open(source).for_each_block([&](std::string_view block) { copy.append(block); });
  copy.commit();
}

void try_remove_folder(const fs::path& path) noexcept {
  std::error_code ignored;
  fs::remove(path, ignored);
}

void remove_file(const fs::path& path) {
  return is_url(path) ? remove_object(path) : posix::remove_file(path);
}

}  // namespace tokenmill
