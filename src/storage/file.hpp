#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "core/position.hpp"

namespace tokenmill {

namespace fs = std::filesystem;

/// Throws the IoError "cannot ACTION PATH: cause; what to do" for an errno value.
[[noreturn]] void throw_file_error(std::string_view action, const fs::path& path, int error);

/// Size and modification time, which show a change without reading the file. For a URL the time is
/// a hash of the version that its server names, or zero if it names none.
struct FileStamp {
  uint64_t size = 0;
  uint64_t modified_ns = 0;

  bool operator==(const FileStamp&) const = default;
};

class ReadAhead;

/// An open file, or for reading an object behind a URL. Every call handles short transfers and
/// throws an IoError that names the path.
class File {
 public:
  static File open(const fs::path& path);
  /// For a URL whose stamp is known, which takes no request. It is read through `reader`.
  static File open(const fs::path& url, FileStamp stamp, std::shared_ptr<ReadAhead> reader);
  static File create(const fs::path& path);
  /// A file in `folder` for writing and reading back. It has no name, so its space is freed when it
  /// is closed, also by a kill.
  static File create_unnamed(const fs::path& folder);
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

  /// For a file that this job has written, and that must have those bytes.
  void read_exactly(uint64_t offset, std::span<char> buffer) const;

  /// Has the kernel read the first page, and does not wait for it.
  void fetch_start() const;

  /// Says which ranges will be read next, in order, so that those of a URL are fetched meanwhile.
  void expect(std::span<const ByteRange> ranges) const;

  /// Streams the whole file.
  void for_each_block(const std::function<void(std::string_view)>& visit) const;

  /// Also starts writing to disk, and drops older pages from the page cache: dirty pages count
  /// against a cgroup's memory, and a steady trickle keeps the closing sync short.
  void write_at(uint64_t offset, std::string_view bytes);

  /// The same file again, for direct I/O. Unset unless it is on ext4 or XFS: over a network, each
  /// write would wait for a round trip.
  [[nodiscard]] std::optional<File> open_direct() const;

  void resize(uint64_t size);
  void sync_and_close();

 private:
  File(int descriptor, fs::path path) : descriptor_(descriptor), path_(std::move(path)) {}
  void write_back(uint64_t end);

  int descriptor_;
  fs::path path_;
  std::shared_ptr<ReadAhead> remote_;  // For a URL, which has no descriptor.
  FileStamp remote_stamp_;
  bool is_direct_ = false;
  uint64_t dropped_ = 0;  // Pages before this are on disk and out of the cache.
  uint64_t started_ = 0;  // Pages before this are on their way.
};

std::string read_file(const fs::path& path);

}  // namespace tokenmill
