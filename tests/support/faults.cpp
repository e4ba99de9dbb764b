// Preloaded into the program, so that tests see its file calls and make them fail, with no hook in
// the product. It acts on paths that start with $FAULT_PATH:
//   FAULT_LOG=FILE     appends a line "THREAD CALL PATH" for each call that changes or syncs one
//   FAULT="CALL N"     fails the Nth such call of each process with EIO; with "kill" after it,
//                      kills the process there, and with "stop", first suspends it
//                      with "pause", only suspends it
//                      CALL may also be "read", which is not logged
//                      with "on", fails all later calls too
//   FAULT_LEASE=1      acts on the lease's files, and on no others
//   FAULT_SMB=1        makes a flock mandatory: a write through another descriptor fails
//   FAULT_NO_FLOCK=1   makes flock fail as it does on filesystems without it
//   FAULT_READ_MS=N    delays each read of 64 KiB or more, whatever its path

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string path_of(int descriptor) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return ::readlink(link.c_str(), path.data(), path.size() - 1) > 0 ? path.data() : "";
}

// The lock is rewritten by the clock, so counting it would make no two runs alike.
bool fails(const std::string& call, const std::string& path) {
  const std::string watched = setting("FAULT_PATH");
  const bool is_lease = path.find(".lock") != std::string::npos;
  if (watched.empty() || !path.starts_with(watched) || is_lease != !setting("FAULT_LEASE").empty())
    return false;

  if (const std::string log = setting("FAULT_LOG"); !log.empty() && call != "read") {
    const std::string line = std::to_string(::gettid()) + ' ' + call + ' ' + path + '\n';
    const int file = ::open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (::write(file, line.data(), line.size()) < 0) std::abort();
    ::syscall(SYS_close, file);
  }
  static std::atomic<int> count = 0;
  const std::string fault = setting("FAULT");
  if (!fault.starts_with(call + ' ')) return false;
  const int chosen = std::stoi(fault.substr(call.size()));
  if (const int own = ++count; fault.ends_with("on") ? own < chosen : own != chosen) return false;
  if (fault.ends_with("kill")) ::kill(::getpid(), SIGKILL);
  if (fault.ends_with("stop") || fault.ends_with("pause")) ::raise(SIGSTOP);
  if (fault.ends_with("pause")) return false;
  errno = EIO;
  return true;
}

template <class Function>
Function* real(Function& /*like*/, const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" {

ssize_t pwrite(int file, const void* bytes, size_t size, off_t at) {
  if (!setting("FAULT_SMB").empty()) {
    if (::flock(file, LOCK_EX | LOCK_NB) != 0) {
      errno = EACCES;
      return -1;
    }
    ::flock(file, LOCK_UN);
  }
  return fails("write", path_of(file)) ? -1 : real(pwrite, "pwrite")(file, bytes, size, at);
}

ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t at) {
  return pwrite(file, bytes, size, at);
}

ssize_t pread(int file, void* bytes, size_t size, off_t at) {
  const std::string delay = size >= 65536 ? setting("FAULT_READ_MS") : "";
  if (!delay.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(delay)));
  if (setting("FAULT").starts_with("read") && fails("read", path_of(file))) return -1;
  return real(pread, "pread")(file, bytes, size, at);
}

ssize_t pread64(int file, void* bytes, size_t size, off64_t at) {
  return pread(file, bytes, size, at);
}

int ftruncate(int file, off_t size) noexcept {
  return fails("resize", path_of(file)) ? -1 : real(ftruncate, "ftruncate")(file, size);
}

int fsync(int file) { return fails("sync", path_of(file)) ? -1 : real(fsync, "fsync")(file); }

int close(int file) {
  const bool is_written = (::fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY;
  const bool has_failed = is_written && fails("close", path_of(file));
  const int result = real(close, "close")(file);
  if (has_failed) errno = EIO;
  return has_failed ? -1 : result;
}

int rename(const char* from, const char* to) noexcept {
  return fails("rename", to) ? -1 : real(rename, "rename")(from, to);
}

int unlink(const char* path) noexcept {
  return ::access(path, F_OK) == 0 && fails("remove", path) ? -1 : real(unlink, "unlink")(path);
}

int flock(int file, int operation) noexcept {
  if (setting("FAULT_NO_FLOCK").empty())
    return static_cast<int>(::syscall(SYS_flock, file, operation));
  errno = ENOSYS;
  return -1;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
