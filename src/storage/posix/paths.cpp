#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <string_view>
#include <system_error>

#include "core/stop.hpp"
#include "storage/posix/posix.hpp"
#include "storage/posix/stamp.hpp"

namespace tokenmill {

std::optional<FileStatus> posix::try_stat_file(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {};
  FileStatus::Kind kind = FileStatus::Kind::other;
  if (S_ISREG(status.st_mode)) kind = FileStatus::Kind::file;
  if (S_ISDIR(status.st_mode)) kind = FileStatus::Kind::folder;
  return FileStatus{kind, stamp_of(status), status.st_dev, status.st_ino};
}

std::optional<FileStatus> posix::stat_file(const fs::path& path) {
  const std::optional<FileStatus> status = try_stat_file(path);
  if (!status && errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG) {
    throw_file_error("read", path, errno);
  }
  return status;
}

std::optional<BrokenLink> broken_link(const fs::path& path) {
  if (posix::try_stat_file(path) || (errno != ELOOP && errno != ENOENT && errno != ENOTDIR))
    return {};
  const bool is_loop = errno == ELOOP;
  std::error_code not_a_link;
  const fs::path target = fs::read_symlink(path, not_a_link);
  return not_a_link ? std::nullopt : std::optional(BrokenLink{target, is_loop});
}

bool is_writable(const fs::path& folder) { return ::access(folder.c_str(), W_OK) == 0; }

std::optional<uint64_t> free_space(const fs::path& folder) {
  std::error_code error;
  const fs::space_info space = fs::space(folder, error);
  if (error || space.capacity == 0) return {};
  return space.available;
}

void posix::make_folder(const fs::path& path) {
  if (is_folder(path)) return;
  const fs::path parent = folder_of(path);
  if (parent != path && !try_stat_file(parent)) make_folder(parent);
  if (::mkdir(path.c_str(), 0777) != 0) {
    const int error = errno;
    if (!is_folder(path)) throw_file_error("create the folder", path, error);
  }
  sync_folder(parent);
}

void posix::sync_folder(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) throw_file_error("open the folder", path, errno);
  const int error = ::fsync(descriptor) == 0 ? 0 : errno;
  ::close(descriptor);
  // Some network filesystems cannot sync a folder; there the server has made the change durable.
  if (error != 0 && error != EINVAL && error != ENOTSUP) throw_file_error("sync", path, error);
}

void posix::for_each_name(const fs::path& folder,
                          const std::function<void(const fs::path&)>& visit) {
  const fs::path opened = folder.empty() ? "." : folder;
  std::error_code error;
  for (fs::directory_iterator entry(opened, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    throw_if_stop_requested();
    visit(entry->path().filename());
  }
  if (error) throw_file_error("list", opened, error.value());
}

void for_each_line_of_list(const fs::path& list, const std::function<void(std::string&)>& visit) {
  std::ifstream lines(list, std::ios::binary);
  if (!lines) throw_file_error("read the list", list, errno);
  for (std::string line; std::getline(lines, line);) visit(line);
  if (lines.bad()) throw_file_error("read the list", list, errno);
}

bool posix::try_link(const fs::path& source, const fs::path& target) {
  return ::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, target.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void rename_file(const fs::path& source, const fs::path& target) {
  if (::rename(source.c_str(), target.c_str()) != 0) throw_file_error("write", target, errno);
}

void posix::remove_file(const fs::path& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) throw_file_error("remove", path, errno);
}

void try_remove_file(const fs::path& path) noexcept { ::unlink(path.c_str()); }

}  // namespace tokenmill
