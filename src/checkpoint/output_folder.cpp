#include "checkpoint/output_folder.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "core/hash.hpp"
#include "dataset/media_copies.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

void for_each_file(const fs::path& folder, const std::function<void(const fs::path&)>& visit) {
  if (is_url(folder) || path_exists(folder))
    for_each_name(folder, [&](const fs::path& name) { visit(folder / name); });
}

std::vector<Position> committed_shards(const Layout& layout) {
  std::vector<Position> begins;
  for_each_file(layout.shards(), [&](const fs::path& path) {
    if (path.extension() != ".h5") return;
    const auto begin = Layout::position_in(path.filename().native());
    if (!begin) {
      throw Error("{} is not tokenmill's, and readers would take it for a shard; move it away",
                  path.string());
    }
    begins.push_back(*begin);
  });
  std::sort(begins.begin(), begins.end());
  return begins;
}

// Temporary files, and lists of rejected records or removed documents whose shard was never
// committed.
void remove_leftovers(const Layout& layout, const std::vector<Position>& committed) {
  if (is_url(layout.folder())) abort_uploads(layout.shards() / "");
  const std::array published{layout.index(),   layout.report(), layout.report_page(),
                             layout.dropped(), layout.job(),    layout.hub_commits()};
  for_each_file(layout.folder(), [&](const fs::path& path) {
    const auto target = target_of_partial(path.native());
    if (target && std::ranges::count(published, fs::path(*target)) > 0) remove_file(path);
  });
  for (const fs::path& folder :
       {layout.tokenizer(), layout.tokenizer() / kChatTemplateFolder, layout.checkpoints()}) {
    for_each_file(folder, [](const fs::path& path) {
      if (target_of_partial(path.native())) remove_file(path);
    });
  }
  for (const fs::path& folder : {layout.shards(), layout.rejected(), layout.removed()}) {
    for_each_file(folder, [&](const fs::path& path) {
      const auto begin = Layout::position_in(path.filename().native());
      if (begin && (target_of_partial(path.native()) ||
                    !std::binary_search(committed.begin(), committed.end(), *begin))) {
        remove_file(path);
      }
    });
  }
}

// The files of a tokenizer's copy that are there. A model's come first.
std::vector<fs::path> tokenizer_copies(const Layout& layout) {
  std::vector<fs::path> paths;
  std::set<fs::path> present;
  for_each_file(layout.tokenizer(), [&](const fs::path& path) { present.insert(path); });
  const auto add = [&](std::span<const std::string_view> names) {
    for (const std::string_view name : names) {
      if (present.contains(layout.tokenizer() / name)) paths.push_back(layout.tokenizer() / name);
    }
  };
  add(kModelFileNames);
  add(std::array{kRankFile, kMergesFile});
  add(kSettingsFileNames);
  add(kChatTemplateNames);
  for_each_file(layout.tokenizer() / kChatTemplateFolder, [&](const fs::path& path) {
    if (path.extension() == ".jinja") paths.push_back(path);
  });
  return paths;
}

uint64_t stream_and_hash(const fs::path& path, const std::function<void(std::string_view)>& take) {
  Hasher hasher;
  File::open(path).for_each_block([&](std::string_view block) {
    hasher.add(block);
    take(block);
  });
  return hasher.value();
}

// What an earlier tokenizer left goes, so that the folder loads as this one.
void copy_tokenizer(const Layout& layout, std::span<const TokenizerFile> files) {
  make_folder(layout.tokenizer());
  std::vector<fs::path> unused = tokenizer_copies(layout);
  for (const TokenizerFile& file : files) {
    const fs::path target = layout.tokenizer() / file.name_of_copy;
    if (std::erase(unused, target) > 0 && path_exists(target) &&
        stream_and_hash(target, [](std::string_view) {}) == file.hash)
      continue;
    make_folder(folder_of(target));
    PendingFile copy(target);
    if (file.edited) {
      copy.append(*file.edited);
    } else if (stream_and_hash(file.path, [&](std::string_view block) { copy.append(block); }) !=
               file.hash) {
      throw Error("{} changed while it was read; run the command again", file.path.string());
    }
    copy.commit();
  }
  for (const fs::path& path : unused) remove_file(path);
}

// In a folder with no saved job, the names that a dataset takes must be free.
void refuse_foreign_files(const Layout& layout) {
  std::vector<fs::path> taken = tokenizer_copies(layout);
  taken.insert(taken.begin(), {layout.job(), layout.index(), layout.report(), layout.report_page(),
                               layout.dropped()});
  for (const fs::path& path : taken) {
    if (path_exists(path)) {
      throw Error(
          "{} is in the way, and no job of tokenmill's is saved beside it; give another --output",
          path.string());
    }
  }
}

}  // namespace

std::vector<Position> claim_output(const Layout& layout, const JobIdentity& job,
                                   std::span<const TokenizerFile> tokenizer, bool overwrite) {
  make_folder(layout.folder());
  std::vector<Position> shards = committed_shards(layout);
  const bool is_ours = JobIdentity::is_saved_at(layout.job());
  if (!is_ours) refuse_foreign_files(layout);
  std::optional<std::string> conflict;
  if (is_ours) conflict = job.difference_from(layout.job());
  if (!is_ours && !shards.empty()) conflict = "holds shards of an unknown job";
  // A job that failed before its first shard has left nothing to protect.
  if (conflict && !overwrite && (!shards.empty() || path_exists(layout.index()))) {
    throw Error("{} {}; give another --output, or replace it with --overwrite",
                layout.folder().string(), *conflict);
  }
  if (conflict) {
    mark_unfinished(layout);
    remove_shards(layout, shards);
    if (is_ours) remove_media_copies(layout);
    shards.clear();
  }
  if (conflict || !is_ours) job.save(layout.job());
  copy_tokenizer(layout, tokenizer);
  make_folder(layout.shards());
  remove_leftovers(layout, shards);
  remove_partial_media_copies(layout);
  // A killed run may have renamed a file and not yet synced its folder.
  if (!shards.empty()) {
    for (const fs::path& folder : {layout.shards(), layout.tokenizer(), layout.folder()}) {
      sync_folder(folder);
    }
  }
  return shards;
}

std::vector<TokenizerFile> tokenizer_files_in(const Layout& layout) {
  std::vector<TokenizerFile> files;
  for (const fs::path& path : tokenizer_copies(layout)) {
    if (!path_exists(path)) continue;
    files.push_back({path, path.lexically_relative(layout.tokenizer()),
                     stream_and_hash(path, [](std::string_view) {})});
  }
  if (files.empty()) {
    throw Error("{} holds no tokenizer; copy it again, or run the command that made it again",
                layout.tokenizer().string());
  }
  return files;
}

bool holds_exact_copies(const Layout& layout, std::span<const TokenizerFile> files) {
  const std::vector<fs::path> copies = tokenizer_copies(layout);
  const auto hash_of = [](const fs::path& path) {
    return stream_and_hash(path, [](std::string_view) {});
  };
  const auto is_copied = [&](const TokenizerFile& file) {
    const fs::path copy = layout.tokenizer() / file.name_of_copy;
    return path_exists(copy) && hash_of(copy) == hash_of(file.path);
  };
  return std::ranges::count_if(copies, path_exists) == std::ssize(files) &&
         std::ranges::all_of(files, is_copied);
}

void mark_unfinished(const Layout& layout) {
  const std::array last_written{layout.index(), layout.report(), layout.report_page(),
                                layout.dropped()};
  if (std::ranges::none_of(last_written, path_exists)) return;
  for (const fs::path& path : last_written) remove_file(path);
  sync_folder(layout.folder());
}

void remove_shards(const Layout& layout, std::span<const Position> begins) {
  if (begins.empty()) return;
  for (const Position begin : begins) remove_file(layout.shard(begin));
  sync_folder(layout.shards());
  for (const Position begin : begins) remove_file(layout.rejected(begin));
}

void remove_checkpoints(const Layout& layout) {
  if (is_url(layout.folder())) return;
  for_each_file(layout.checkpoints(), [](const fs::path& path) {
    if (path.extension() == ".checkpoint" || target_of_partial(path.native())) remove_file(path);
  });
  try_remove_folder(layout.checkpoints());
}

}  // namespace tokenmill
