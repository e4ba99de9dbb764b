#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

struct stat;

namespace tokenmill {

namespace fs = std::filesystem;

/// Throws "cannot ACTION PATH: cause; what to do" for an errno value.
[[noreturn]] void throw_file_error(std::string_view action, const fs::path& path, int error);

/// What tells, without reading it, that a file is as it was.
struct FileStamp {
  uint64_t size = 0;
  uint64_t modified_ns = 0;

  static FileStamp of(const struct stat& status);
  bool operator==(const FileStamp&) const = default;
};

/// An open file. Every call handles short transfers and throws an Error that names the path.
class File {
 public:
  static File open(const fs::path& path);
  static File create(const fs::path& path);
  /// For writing from `offset` on, in a file that exists and that others may write elsewhere.
  static File update(const fs::path& path, uint64_t offset);

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] FileStamp stamp() const;

  /// Fills `buffer` unless the file ends first. Returns the bytes read.
  [[nodiscard]] size_t read_at(uint64_t offset, std::span<char> buffer) const;

  /// Has the kernel read the first page, and does not wait for it.
  void fetch_start() const;

  /// Streams the whole file.
  void for_each_block(const std::function<void(std::string_view)>& visit) const;

  /// Also starts writing to disk, and drops older pages from the page cache: dirty pages count
  /// against a cgroup's memory, and a steady trickle keeps the closing sync short.
  void write_at(uint64_t offset, std::string_view bytes);

  void sync_and_close();

 private:
  File(int descriptor, fs::path path) : descriptor_(descriptor), path_(std::move(path)) {}
  void write_back(uint64_t end);

  int descriptor_;
  fs::path path_;
  uint64_t dropped_ = 0;  // Pages before this are on disk and out of the cache.
  uint64_t started_ = 0;  // Pages before this are on their way.
};

/// A file that appears under its name whole and durable, or not at all.
class PendingFile {
 public:
  static constexpr std::string_view kSuffix = ".partial";

  explicit PendingFile(fs::path target);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  /// Removes the temporary file if it was not committed.
  ~PendingFile();

  /// The file under its temporary name.
  File& file() { return file_; }
  void append(std::string_view bytes);
  /// Syncs, renames, and syncs the folder.
  void commit();

 private:
  fs::path target_;
  File file_;
  uint64_t appended_ = 0;
  bool committed_ = false;
};

std::string read_file(const fs::path& path);

/// Replaces `path` in one durable step.
void write_file(const fs::path& path, std::string_view bytes);

/// Creates a folder and its missing parents, durably.
void make_folder(const fs::path& path);

/// Makes the creations, renames and removals in a folder durable.
void sync_folder(const fs::path& path);

/// Streams the names in a folder, in no order. An empty path is the current folder.
void for_each_name(const fs::path& folder, const std::function<void(const fs::path&)>& visit);

/// Makes a hard link, or where that cannot be, a durable copy. The caller syncs the folder.
void link_or_copy(const fs::path& source, const fs::path& target);

/// Replaces `target`, and syncs its folder.
void rename_file(const fs::path& source, const fs::path& target);

/// Does nothing if there is no such file.
void remove_file(const fs::path& path);

}  // namespace tokenmill
