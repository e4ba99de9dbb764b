#include "dataset/media_copies.hpp"

#include <functional>
#include <string>

#include "core/machine.hpp"
#include "core/media_reference.hpp"
#include "storage/pending_file.hpp"
#include "storage/remote/in_parallel.hpp"
#include "storage/scratch.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

constexpr size_t kMaxPendingCopies = 64;

std::string reference_of(const fs::path& copy) {
  const std::string name = copy.filename();
  return fmt::format("{}{}/{}/{}", kDatasetScheme, kMediaFolder, name.substr(0, 2), name);
}

bool is_sound_copy(const fs::path& path) {
  if (!path_exists(path)) return false;
  const auto stream = [&](const BlockVisitor& visit) { File::open(path).for_each_block(visit); };
  const std::string& name = path.native();
  return reference_to_copy(stream, name.substr(name.rfind('.') + 1)) == reference_of(path);
}

void for_each_copy(const ShardReader& shard, const std::function<void(std::string_view)>& visit) {
  if (shard.entry().format_version < 2) return;
  shard.for_each_media_path([&](std::string_view reference) {
    if (const auto path = path_of_copy(reference)) visit(*path);
  });
}

void for_each_in_media(const Layout& layout, const std::function<void(const fs::path&)>& visit) {
  const fs::path folder = layout.folder() / kMediaFolder;
  if (is_folder(folder)) for_each_name(folder, [&](const fs::path& name) { visit(folder / name); });
}

[[noreturn]] void throw_bad_copy(const fs::path& path) {
  throw Corruption("{} is {}; copy it again, or run the command that made it again", path.string(),
                   path_exists(path) ? "damaged" : "missing");
}

}  // namespace

MediaCopyWriter::~MediaCopyWriter() {
  for (const auto& [target, file] : pending_) try_remove_file(file.path());
}

// Partial files lie in the top folder, so that the next run finds them without listing every copy.
void MediaCopyWriter::add(const Media& image) {
  const fs::path target = layout_.folder() / path_of_copy(image.path).value();
  // A copy that another rank has just renamed may not be durable yet, so its folder is synced too.
  if (unsynced_folders_.insert(target.parent_path()).second) make_folder(target.parent_path());
  if (pending_.contains(target) || (!is_url(target) && is_sound_copy(target))) return;
  const fs::path partial =
      is_url(target)
          ? new_scratch_path()
          : partial_path(layout_.folder() / kMediaFolder / target.filename(), random_token());
  pending_.emplace(target, File::create(partial)).first->second.write_at(0, image.content);
  if (pending_.size() == kMaxPendingCopies) rename_pending();
}

void MediaCopyWriter::upload_pending() {
  in_parallel(pending_.size(), [&](uint64_t number) {
    const auto& [target, file] = *std::next(pending_.begin(), static_cast<ptrdiff_t>(number));
    upload_file(File::open(file.path()), target);
    remove_file(file.path());
  });
  pending_.clear();
}

void MediaCopyWriter::rename_pending() {
  if (is_url(layout_.folder())) return upload_pending();
  for (auto& [target, file] : pending_) file.sync_and_close();
  for (const auto& [target, file] : pending_) rename_file(file.path(), target);
  pending_.clear();
}

void MediaCopyWriter::commit() {
  rename_pending();
  if (unsynced_folders_.empty()) return;
  for (const fs::path& folder : unsynced_folders_) sync_folder(folder);
  sync_folder(layout_.folder() / kMediaFolder);
  unsynced_folders_.clear();
}

void check_media_copies(const Layout& layout, const ShardReader& shard) {
  for_each_copy(shard, [&](std::string_view path) {
    if (!is_sound_copy(layout.folder() / path)) throw_bad_copy(layout.folder() / path);
  });
}

void link_media_copies(const Layout& source, const ShardReader& shard, const Layout& target) {
  for_each_copy(shard, [&](std::string_view path) {
    const fs::path from = source.folder() / path;
    const fs::path to = target.folder() / path;
    if (!path_exists(from)) throw_bad_copy(from);
    if (path_exists(to) && (is_same_file(from, to) || is_sound_copy(to))) return;
    make_folder(to.parent_path());
    link_or_copy(from, to);
  });
}

void sync_media_copies(const Layout& layout) {
  for_each_in_media(layout, [](const fs::path& path) {
    if (is_folder(path)) sync_folder(path);
  });
}

void remove_partial_media_copies(const Layout& layout) {
  for_each_in_media(layout, [](const fs::path& path) {
    const auto target = target_of_partial(path.native());
    if (target && path_of_copy(reference_of(*target))) remove_file(path);
  });
}

void remove_media_copies(const Layout& layout) {
  for_each_in_media(layout, [](const fs::path& folder) {
    if (!is_folder(folder)) return;
    for_each_name(folder, [&](const fs::path& name) {
      if (path_of_copy(reference_of(name)) &&
          name.native().starts_with(folder.filename().native())) {
        remove_file(folder / name);
      }
    });
  });
}

}  // namespace tokenmill
