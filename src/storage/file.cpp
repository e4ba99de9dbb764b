#include "storage/file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "core/stop.hpp"
#include "storage/posix/stamp.hpp"
#include "storage/remote/read_ahead.hpp"
#include "storage/remote/store.hpp"
#include "storage/url.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kWriteBackStep = 8 * kMiB;

std::string_view advice_for(int error) {
  switch (error) {
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
    case EEXIST:
    case ELOOP:
      return "check the path";
    case EACCES:
    case EPERM:
    case EROFS:
      return "check the permissions, or give another path";
    case ENOSPC:
    case EDQUOT:
      return "make room and run the same command again";
    default:
      return "check the filesystem and run the same command again";
  }
}

}  // namespace

void throw_file_error(std::string_view action, const fs::path& path, int error) {
  throw IoError("cannot {} {}: {}; {}", action, without_secrets(path.native()),
                std::generic_category().message(error), advice_for(error));
}

File File::open(const fs::path& url, FileStamp stamp, std::shared_ptr<ReadAhead> reader) {
  File file(-1, url);
  file.remote_ = std::move(reader);
  file.remote_stamp_ = stamp;
  return file;
}

File File::open(const fs::path& path) {
  if (is_url(path)) {
    const std::optional<ObjectStatus> status = store_of(path.native()).stat(path);
    if (!status) throw_file_error("read", path, ENOENT);
    return open(path, status->stamp, std::make_shared<ReadAhead>());
  }
  // Without O_NONBLOCK, opening a pipe would wait for a writer. It has no effect on a file.
  File file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), path);
  struct stat status {};
  if (file.descriptor_ < 0 || ::fstat(file.descriptor_, &status) != 0)
    throw_file_error("read", path, errno);
  if (!S_ISREG(status.st_mode)) {
    throw Error("{} is a folder, pipe or device; give a file", path.string());
  }
  return file;
}

File File::create(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) throw_file_error("write", path, errno);
  return {descriptor, path};
}

File File::create_unnamed(const fs::path& folder) {
  std::string name = folder / ".tokenmill-XXXXXX";
  File file(::mkostemp(name.data(), O_CLOEXEC), {});
  file.path_ = name;
  if (file.descriptor_ < 0 || ::unlink(name.c_str()) != 0) throw_file_error("write", folder, errno);
  return file;
}

File File::update(const fs::path& path, uint64_t offset) {
  File file(::open(path.c_str(), O_WRONLY | O_CLOEXEC), path);
  if (file.descriptor_ < 0) throw_file_error("write", path, errno);
  file.dropped_ = file.started_ = offset;
  return file;
}

File::File(File&& other) noexcept : descriptor_(-1) { *this = std::move(other); }

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  std::swap(remote_, other.remote_);
  std::swap(remote_stamp_, other.remote_stamp_);
  std::swap(is_direct_, other.is_direct_);
  std::swap(dropped_, other.dropped_);
  std::swap(started_, other.started_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

FileStamp File::stamp() const {
  if (remote_) return remote_stamp_;
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) throw_file_error("read", path_, errno);
  return stamp_of(status);
}

size_t File::read_at(uint64_t offset, std::span<char> buffer) const {
  throw_if_stop_requested();
  if (remote_) {
    buffer =
        buffer.first(std::min<uint64_t>(buffer.size(), saturating_sub(remote_stamp_.size, offset)));
    remote_->read(path_.native(), remote_stamp_, offset, buffer);
    return buffer.size();
  }
  size_t done = 0;
  while (done < buffer.size()) {
    const ssize_t got = ::pread(descriptor_, buffer.data() + done, buffer.size() - done,
                                narrow<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw_file_error("read", path_, errno);
    if (got > 0) done += static_cast<size_t>(got);
  }
  return done;
}

void File::read_exactly(uint64_t offset, std::span<char> buffer) const {
  if (read_at(offset, buffer) == buffer.size()) return;
  throw Error("{} was cut short while it was in use; run the same command again", path_.string());
}

void File::fetch_start() const { ::posix_fadvise(descriptor_, 0, 4 * kKiB, POSIX_FADV_WILLNEED); }

void File::expect(std::span<const ByteRange> ranges) const {
  if (!remote_) return;
  ReadAhead::Stream stream;
  for (const ByteRange range : ranges) {
    stream.push_back(
        {path_, remote_stamp_, {range.begin, std::min(range.end, remote_stamp_.size)}});
  }
  remote_->expect({std::move(stream)});
}

void File::for_each_block(const std::function<void(std::string_view)>& visit) const {
  expect(std::array{ByteRange{0, UINT64_MAX}});
  std::string block(256 * kKiB, '\0');
  for (uint64_t at = 0; !block.empty(); at += block.size()) {
    block.resize(read_at(at, block));
    visit(block);
  }
}

void File::write_at(uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = ::pwrite(descriptor_, bytes.data(), bytes.size(), narrow<off_t>(offset));
    // Direct I/O is refused after a short write, and on a disk with very large sectors.
    if (put < 0 && errno == EINVAL && std::exchange(is_direct_, false)) {
      ::fcntl(descriptor_, F_SETFL, 0);
    } else if (put < 0 && errno != EINTR) {
      throw_file_error("write", path_, errno);
    }
    if (put > 0) {
      bytes.remove_prefix(static_cast<size_t>(put));
      offset += static_cast<uint64_t>(put);
    }
  }
  if (!is_direct_ && offset >= started_ + kWriteBackStep)
    write_back(offset / kWriteBackStep * kWriteBackStep);
}

// Starts the newest step and waits only for the one before, so the disk works while we do.
void File::write_back(uint64_t end) {
  const auto flush = [&](uint64_t from, uint64_t to, unsigned flags) {
    if (::sync_file_range(descriptor_, narrow<off_t>(from), narrow<off_t>(to - from), flags) == 0) {
      return;
    }
    // A write error is reported once, so one seen here would not reach fsync. The other errors
    // say that the filesystem lacks the call.
    if (errno == EIO || errno == ENOSPC || errno == EDQUOT) throw_file_error("write", path_, errno);
  };
  flush(started_, end, SYNC_FILE_RANGE_WRITE);
  if (dropped_ < started_) {
    flush(dropped_, started_,
          SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
    ::posix_fadvise(descriptor_, narrow<off_t>(dropped_), narrow<off_t>(started_ - dropped_),
                    POSIX_FADV_DONTNEED);
  }
  dropped_ = std::exchange(started_, end);
}

std::optional<File> File::open_direct() const {
  struct statfs filesystem {};
  if (::fstatfs(descriptor_, &filesystem) != 0 ||
      (filesystem.f_type != EXT4_SUPER_MAGIC && filesystem.f_type != XFS_SUPER_MAGIC)) {
    return {};
  }
  File file(::open(path_.c_str(), O_WRONLY | O_DIRECT | O_CLOEXEC), path_);
  file.is_direct_ = true;
  return file.descriptor_ < 0 ? std::nullopt : std::optional(std::move(file));
}

void File::resize(uint64_t size) {
  if (::ftruncate(descriptor_, narrow<off_t>(size)) != 0) throw_file_error("write", path_, errno);
}

void File::sync_and_close() {
  if (::fsync(descriptor_) != 0) throw_file_error("sync", path_, errno);
  ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
  if (::close(std::exchange(descriptor_, -1)) != 0) throw_file_error("close", path_, errno);
}

std::string read_file(const fs::path& path) {
  const File file = File::open(path);
  std::string bytes(file.stamp().size, '\0');
  bytes.resize(file.read_at(0, bytes));
  return bytes;
}

}  // namespace tokenmill
