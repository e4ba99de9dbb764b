#include "input/listing.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <functional>
#include <optional>
#include <utility>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "core/stop.hpp"
#include "core/utf8.hpp"
#include "input/file_selector.hpp"
#include "input/remote_listing.hpp"
#include "storage/posix/many_files.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

using FolderId = std::pair<uint64_t, uint64_t>;

// Unset if nothing is there. A failing disk throws, so that no file is left out in silence.
std::optional<FileStatus> status_of(const fs::path& path) {
  if (const std::optional<FileStatus> status = try_stat_file(path)) return status;
  return broken_link(path) ? std::nullopt : stat_file(path);
}

FolderId id_of(const FileStatus& status) { return {status.device, status.inode}; }

void for_each_visible_name(const fs::path& folder,
                           const std::function<void(const fs::path&)>& visit) {
  for_each_name(folder, [&](const fs::path& name) {
    if (!name.native().starts_with('.')) visit(name);
  });
}

// Such a link often leads to a disk that is not mounted, so passing over it would lose data.
void refuse_dangling_link(const fs::path& path) {
  const std::optional<BrokenLink> link = broken_link(path);
  if (!link || link->is_loop) return;
  throw Error("{} is a link to {}, which does not exist; mount or restore that, or remove the link",
              path.string(), link->target.string());
}

[[noreturn]] void throw_no_input(const std::string& argument) {
  refuse_dangling_link(argument);
  if (status_of(argument)) {
    throw Error("{} holds no input (hidden files and the output are passed over); check the path",
                argument);
  }
  if (const size_t end = argument.find("://"); end < argument.find('/')) {
    throw Error(
        "{}:// is not supported; give a path, or a URL with s3://, https:// or hf://datasets/ "
        "(AWS_ENDPOINT_URL names another store that speaks S3)",
        argument.substr(0, end));
  }
  if (has_wildcard(argument))
    throw Error("no file matches {} outside the output folder; check the pattern", argument);
  throw_file_error("read the input", argument, ENOENT);
}

class Lister {
 public:
  Lister(const fs::path& output, uint64_t memory, Listing& listing)
      : memory_(memory), listing_(listing), selector_(listing.selection), output_path_(output) {
    if (is_url(output)) return;
    if (const auto status = try_stat_file(output)) output_ = id_of(*status);
  }

  void add_argument(const std::string& argument) {
    if (argument.starts_with('@') && !status_of(argument)) {
      add_list(argument.substr(1));
    } else if (!add_sorted(argument) &&
               !is_output(argument)) {  // A shell's * names the output too.
      throw_no_input(argument);
    }
  }

  InputList finish() && {
    listing_.notes = selector_.notes();
    if (files_ == 0 && selector_.has_left_out()) {
      throw Error("{}, and no input is left; check the patterns", listing_.notes.front());
    }
    if (files_ == 0) throw Error("the only input is the output folder; give another --output");
    if (needed() > memory_) {
      throw MemoryShortage("the list of " + format_count(files_, "input file"), needed());
    }
    return {std::move(paths_), std::move(entries_)};
  }

 private:
  [[nodiscard]] bool is_output(const fs::path& path) const {
    const auto status = status_of(path);
    return status && id_of(*status) == output_;
  }

  // While an array grows, its old and new copies are both resident.
  [[nodiscard]] uint64_t needed() const { return 2 * InputList::memory_for(files_, path_bytes_); }

  // A relative line is looked for in the current folder, then beside the list.
  void add_list(const fs::path& list) {
    const uint64_t before = seen_;
    for_each_line_of_list(list, [&](std::string& line) {
      line = std::string(skip_bom(line));
      if (line.ends_with('\r')) line.pop_back();
      if (is_url_text(trimmed(line)) || !status_of(line)) line = trimmed(line);
      if (line.empty()) return;
      if (line.find('\0') != std::string::npos) {
        throw Error("{} is not a list of paths in UTF-8; save it so, one path a line",
                    list.string());
      }
      if (!add_sorted(line) && !add_sorted(list.parent_path() / line)) throw_no_input(line);
    });
    if (seen_ == before) throw Error("the list {} is empty; give one path a line", list.string());
  }

  // False if it gives no file.
  bool add_sorted(const fs::path& argument) {
    const uint64_t before = seen_;
    const auto first = static_cast<ptrdiff_t>(entries_.size());
    if (is_url(argument)) {
      for_each_remote_input(argument, output_path_, listing_.commits,
                            [&](const ListedFile& file) { add_file(file); });
    } else if (const auto status = status_of(argument)) {
      name_start_ = status->kind == FileStatus::Kind::folder ? (argument / "").native().size()
                                                             : argument.native().rfind('/') + 1;
      add_path(argument);
    } else if (has_wildcard(argument.native())) {
      // The folder named before the first wildcard is taken as given, even inside the output.
      fs::path folder;
      auto next = argument.begin();
      for (; !has_wildcard(next->native()); ++next) folder /= *next;
      name_start_ = (folder / "").native().size();
      expand(folder, next, argument.end());
    }
    std::sort(entries_.begin() + first, entries_.end(),
              [&](const auto& a, const auto& b) { return path_of(a) < path_of(b); });
    // A pattern such as "**/*" reaches a file both by itself and through its folders.
    const auto same = [&](const auto& a, const auto& b) { return path_of(a) == path_of(b); };
    entries_.erase(std::unique(entries_.begin() + first, entries_.end(), same), entries_.end());
    return seen_ > before;
  }

  // Matches the pattern's components from `next` on below `at`. "**" spans any number of folders.
  // glob(3) lacks that, and would hold every match at once, outside the budget.
  void expand(const fs::path& at, const fs::path::iterator& next, const fs::path::iterator& end) {
    if (next == end) return add_path(at.empty() ? "." : at);
    const auto folder = status_of(at.empty() ? "." : at);
    if (!folder) refuse_dangling_link(at);
    if (!folder || folder->kind != FileStatus::Kind::folder || id_of(*folder) == output_) return;
    const std::string pattern = next->string();
    if (pattern == "**") {
      inside(*folder, spanned_, [&] {
        expand(at, std::next(next), end);
        for_each_visible_name(at, [&](const fs::path& name) { expand(at / name, next, end); });
      });
    } else if (has_wildcard(pattern)) {
      for_each_name(at, [&](const fs::path& name) {
        if (::fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0) {
          expand(at / name, std::next(next), end);
        }
      });
    } else if (status_of(at / pattern)) {
      expand(at / pattern, std::next(next), end);
    } else {
      refuse_dangling_link(at / pattern);
    }
  }

  // Runs `visit` unless the folder is the output, or a link has led back into one that is open.
  void inside(const FileStatus& folder, std::vector<FolderId>& open,
              const std::function<void()>& visit) {
    const FolderId id = id_of(folder);
    if (id == output_ || std::find(open.begin(), open.end(), id) != open.end()) return;
    open.push_back(id);
    visit();
    open.pop_back();
  }

  void add_path(const fs::path& path) {
    throw_if_stop_requested();
    const auto status = status_of(path);
    if (!status) {
      refuse_dangling_link(path);
      const bool is_loop = broken_link(path).has_value();
      if (is_loop && !walked_.empty()) return;
      throw_file_error("read the input", path, is_loop ? ELOOP : ENOENT);
    }
    if (status->kind == FileStatus::Kind::folder) {
      inside(*status, walked_, [&] {
        const std::string folder = path / "";
        for_each_entry(path, [&](const FolderEntry& entry) {
          if (!entry.name.starts_with('.'))
            add_entry(std::string(folder).append(entry.name), entry);
        });
      });
    } else if (status->kind == FileStatus::Kind::file) {
      add_file({path, name_start_, status->stamp, !walked_.empty()});
    } else {
      throw Error("{} is a pipe or a device, which ranks cannot share or resume; save it to a file",
                  path.string());
    }
  }

  void add_entry(const std::string& path, const FolderEntry& entry) {
    if (selector_.excludes(std::string_view(path).substr(name_start_))) {
      ++seen_;
      return;
    }
    std::optional<FileStamp> stamp;
    if (entry.is_plain_file)
      stamp = listing_.leaves_stamps ? FileStamp{InputList::kUnknownSize} : entry.stamp();
    stamp ? add_file({path, name_start_, *stamp, true}) : add_path(path);
  }

  // Past the budget it only counts, so that the refusal can name a limit that would do.
  void add_file(const ListedFile& file) {
    ++seen_;
    std::string stored = without_secrets(file.location);
    const InputList::Entry entry{paths_.size(),
                                 narrow<uint32_t>(stored.size()),
                                 file.is_from_folder,
                                 stored != file.location,
                                 narrow<uint16_t>(file.name_start),
                                 file.stamp,
                                 {}};
    if (!selector_.takes(std::string_view(stored).substr(file.name_start))) return;
    if (entry.has_secret) stored += file.location + '\0';
    ++files_;
    path_bytes_ += stored.size();
    if (needed() > memory_) return;
    entries_.push_back(entry);
    paths_.insert(paths_.end(), stored.begin(), stored.end());
  }

  [[nodiscard]] std::string_view path_of(const InputList::Entry& entry) const {
    return {paths_.data() + entry.path_start, entry.path_length};
  }

  uint64_t memory_;
  Listing& listing_;
  FileSelector selector_;
  fs::path output_path_;
  size_t name_start_ = 0;  // In the paths below the current argument.
  uint64_t seen_ = 0;      // With those that the selection leaves out.
  std::optional<FolderId> output_;
  std::vector<FolderId> walked_;
  std::vector<FolderId> spanned_;
  uint64_t files_ = 0;
  uint64_t path_bytes_ = 0;
  std::vector<char> paths_;
  std::vector<InputList::Entry> entries_;
};

}  // namespace

InputList list_inputs(std::span<const std::string> arguments, const fs::path& output,
                      uint64_t memory, Listing& listing) {
  Lister lister(output, memory, listing);
  for (const std::string& argument : arguments) lister.add_argument(argument);
  return std::move(lister).finish();
}

InputList list_inputs(std::span<const std::string> arguments, const fs::path& output,
                      uint64_t memory) {
  Listing listing;
  return list_inputs(arguments, output, memory, listing);
}

}  // namespace tokenmill
