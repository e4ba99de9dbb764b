#include "storage/posix/many_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

#include "core/stop.hpp"
#include "storage/posix/stamp.hpp"

namespace tokenmill {
namespace {

std::optional<FileStamp> stamp_at(int folder, const char* path) {
  struct stat status {};
  return ::fstatat(folder, path, &status, 0) == 0 ? std::optional(stamp_of(status)) : std::nullopt;
}

}  // namespace

std::optional<FileStamp> FolderEntry::stamp() const {
  return stamp_at(folder, name.data());  // NOLINT(*-stringview-data-usage): it is a dirent's.
}

void for_each_entry(const fs::path& folder, const std::function<void(const FolderEntry&)>& visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
  if (!stream) throw_file_error("list", folder, errno);
  for (;;) {
    throw_if_stop_requested();
    errno = 0;
    const dirent* const entry = ::readdir(stream.get());
    if (entry == nullptr && errno != 0) throw_file_error("list", folder, errno);
    if (entry == nullptr) return;
    visit({entry->d_name, entry->d_type == DT_REG, ::dirfd(stream.get())});
  }
}

FileVisitor::~FileVisitor() {
  if (folder_ >= 0) ::close(folder_);
}

int FileVisitor::turn_to(std::string_view path) {
  const std::string_view folder = path.substr(0, path.rfind('/') + 1);
  if (folder != folder_path_) {
    if (folder_ >= 0) ::close(folder_);
    folder_path_ = folder;
    folder_ = ::open(folder_path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  }
  name_ = folder_ >= 0 ? path.substr(folder.size()) : path;
  return folder_ >= 0 ? folder_ : AT_FDCWD;
}

std::optional<FileStamp> FileVisitor::try_stamp(std::string_view path) {
  throw_if_stop_requested();
  const int folder = turn_to(path);
  return stamp_at(folder, name_.c_str());
}

bool FileVisitor::try_read_whole(std::string_view path, std::span<char> buffer) {
  throw_if_stop_requested();
  const int folder = turn_to(path);
  const int file = ::openat(folder, name_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return false;
  const ssize_t count = ::pread(file, buffer.data(), buffer.size(), 0);
  ::close(file);
  return count + 1 == std::ssize(buffer);
}

}  // namespace tokenmill
