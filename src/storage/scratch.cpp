#include "storage/scratch.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/machine.hpp"
#include "storage/remote/read_ahead.hpp"
#include "storage/remote/settings.hpp"
#include "storage/remote/store.hpp"
#include "storage/remote/upload.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

// Returns a descriptor that holds the folder's flock, or -1 with errno set.
int lock_folder(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0 || ::flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
  const int error = errno;
  ::close(descriptor);
  errno = error;
  return -1;
}

// A live process holds the flock of its folder. The name has the host and the user, since a flock
// may not reach other hosts.
class OwnFolder {
 public:
  OwnFolder() {
    const fs::path parent = scratch_folder();
    const std::string stem =
        fmt::format("tokenmill-{:08x}-{}-", hash_bytes(host_name()) >> 32U, ::getuid());
    make_folder(parent);
    for_each_name(parent, [&](const fs::path& name) {
      if (name.native().starts_with(stem)) remove_with(parent / name, lock_folder(parent / name));
    });
    // Another process may clean up between the creation and the flock.
    for (bool is_ours = false; !is_ours;) {
      if (descriptor_ >= 0) ::close(descriptor_);
      path_ = parent / (stem + format_hash(random_token()));
      if (::mkdir(path_.c_str(), 0700) != 0)
        throw_file_error("create the scratch folder", path_, errno);
      descriptor_ = lock_folder(path_);
      is_ours = (descriptor_ >= 0 || errno != EWOULDBLOCK) && is_folder(path_);
    }
  }
  OwnFolder(const OwnFolder&) = delete;
  OwnFolder& operator=(const OwnFolder&) = delete;
  ~OwnFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  static void remove_with(const fs::path& folder, int lock) {
    if (lock < 0) return;
    std::error_code ignored;
    fs::remove_all(folder, ignored);
    ::close(lock);
  }

  fs::path path_;
  int descriptor_ = -1;
};

void copy_ranges(const ObjectRange& object, std::initializer_list<ByteRange> ranges, File& target) {
  ReadAhead reader;
  ReadAhead::Stream stream;
  for (const ByteRange range : ranges) stream.push_back({object.url, object.stamp, range});
  reader.expect({stream});
  std::string block;
  for (const ByteRange range : ranges) {
    for (uint64_t at = range.begin; at < range.end; at += block.size()) {
      block.resize(std::min(256 * kKiB, range.end - at));
      reader.read(object.url, object.stamp, at, block);
      target.write_at(at, block);
    }
  }
}

}  // namespace

fs::path scratch_folder() {
  if (!remote_settings().scratch.empty()) return remote_settings().scratch;
  const std::string named = first_variable({"TMPDIR"});
  return named.empty() ? "/tmp" : named;
}

fs::path new_scratch_path() {
  static const OwnFolder folder;
  return folder.path() / format_hash(random_token());
}

bool is_in_memory(const fs::path& folder) {
  struct statfs status {};
  return ::statfs(folder.c_str(), &status) == 0 &&
         (status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC);
}

LocalCopy::LocalCopy(const fs::path& url, Fetch fetch) : path_(new_scratch_path()) {
  const std::optional<ObjectStatus> status = store_of(url.native()).stat(url);
  if (!status) throw_file_error("read", url, ENOENT);
  const uint64_t size = status->stamp.size;
  ByteRange hole = bulk_in(status->note);
  if (fetch == Fetch::whole || hole.end > size) hole = {};
  has_hole_ = hole.size() > 0;
  try {
    File copy = File::create(path_);
    copy.resize(size);
    copy_ranges({url, status->stamp, {}}, {{0, hole.begin}, {hole.end, size}}, copy);
  } catch (...) {
    try_remove_file(path_);
    throw;
  }
}

LocalCopy::~LocalCopy() { try_remove_file(path_); }

}  // namespace tokenmill
