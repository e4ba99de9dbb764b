#include "cluster/session_folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <system_error>
#include <thread>

#include "core/numbers.hpp"

namespace tokenmill {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSharedMemory = "/dev/shm";

// The descriptor that holds the folder's flock, or -1.
int lock_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0 || ::flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
  ::close(descriptor);
  return -1;
}

void remove_abandoned(const std::string& prefix) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(kSharedMemory, ignored)) {
    const int descriptor = entry.path().native().starts_with(prefix) ? lock_folder(entry) : -1;
    if (descriptor < 0) continue;
    fs::remove_all(entry, ignored);
    ::close(descriptor);
  }
}

// Open MPI's files are sparse, and a page that cannot be had ends a rank or hangs mpirun.
void check_space(uint64_t ranks) {
  const uint64_t needed = 9 * kMiB + ranks * 64 * kKiB;
  std::error_code error;
  const fs::space_info space = fs::space(kSharedMemory, error);
  if (error || space.capacity == 0 || space.available >= needed) return;
  throw Error(
      "{} has {} free, and {} ranks need {}; make room (in Docker, raise --shm-size), or leave out "
      "-j",
      kSharedMemory, format_size(space.available), ranks, format_size(needed));
}

}  // namespace

SessionFolder::SessionFolder(uint64_t ranks) {
  if (::access(kSharedMemory, W_OK) != 0) return;
  const std::string prefix = fmt::format("{}/tokenmill-mpi-{}-", kSharedMemory, ::getuid());
  // The flock on /dev/shm keeps another run from removing the new folder before it is locked.
  const std::unique_ptr<DIR, int (*)(DIR*)> parent(::opendir(kSharedMemory), ::closedir);
  for (int tries = 0;
       parent && tries < 100 && ::flock(::dirfd(parent.get()), LOCK_EX | LOCK_NB) != 0; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  remove_abandoned(prefix);
  check_space(ranks);
  std::string path = prefix + "XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) return;
  path_ = path;
  descriptor_ = lock_folder(path_);
}

SessionFolder::~SessionFolder() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
  if (descriptor_ >= 0) ::close(descriptor_);
}

}  // namespace tokenmill
