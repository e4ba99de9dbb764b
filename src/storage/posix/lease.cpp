#include "storage/lease.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

#include "core/error.hpp"
#include "core/machine.hpp"
#include "core/stop.hpp"
#include "core/utf8.hpp"
#include "storage/remote/object_lease.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

using namespace std::chrono_literals;

constexpr auto kHeartbeat = 250ms;
// How long dying ranks may still hold the flock. Also how long the heartbeat must have stopped if
// the flock is free but was last taken on another host.
constexpr auto kShortWait = 5s;
constexpr auto kExpiry = 20s;  // With no flock.
constexpr auto kClocksAgreeWithin = 10min;

constexpr size_t kLineBytes = 160;  // Fixed, so that a renewal never changes the file's size.
constexpr size_t kCountDigits = 12;
constexpr std::string_view kBeforeName = " by ";
// Before the boot id. It keeps version 0.1.0 from taking its own free flock as proof of our end.
constexpr const char* kMark = "2:";

fs::path flock_path(fs::path path) { return path.concat(".flock"); }

using LineBuffer = std::array<char, kLineBytes>;

std::string_view read_line(int descriptor, LineBuffer& buffer) {
  const ssize_t got = ::pread(descriptor, buffer.data(), buffer.size(), 0);
  return {buffer.data(), got < 0 ? 0 : static_cast<size_t>(got)};
}

enum class Flock : uint8_t { held, busy, lacking };

// A file that is opened, or else created, and on which a flock is tried.
class FlockedFile {
 public:
  explicit FlockedFile(fs::path path)
      : path_(std::move(path)),
        descriptor_(::open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
    created = descriptor_ >= 0;
    if (!created && errno == EEXIST) {
      descriptor_ = ::open(path_.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
      if (descriptor_ < 0 && errno == ENOENT) return;
    }
    if (descriptor_ < 0) throw_file_error("write", path_, errno);
  }
  FlockedFile(const FlockedFile&) = delete;
  FlockedFile& operator=(const FlockedFile&) = delete;
  ~FlockedFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  [[nodiscard]] Flock try_flock() const {
    Flock flock = Flock::held;
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0)
      flock = errno == EWOULDBLOCK ? Flock::busy : Flock::lacking;
    // Its holder may have removed the file since it was opened.
    struct stat opened {};
    struct stat named {};
    const bool is_named = ::fstat(descriptor_, &opened) == 0 &&
                          ::stat(path_.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
    return is_named ? flock : Flock::busy;
  }

  [[nodiscard]] bool is_old() const {
    struct stat status {};
    return ::fstat(descriptor_, &status) == 0 &&
           std::chrono::seconds(::time(nullptr) - status.st_mtime) > kClocksAgreeWithin;
  }

  [[nodiscard]] std::string line() const {
    LineBuffer buffer{};
    return std::string(read_line(descriptor_, buffer));
  }

  int release() { return std::exchange(descriptor_, -1); }

  bool created = false;

 private:
  fs::path path_;
  int descriptor_;
};

// Reads the heartbeat once, and holds the flock meanwhile if that is free.
struct LockProbe {
  LockProbe(const fs::path& path, const std::string& boot)
      : guard(flock_path(path)), flock(guard.try_flock()) {
    const FlockedFile heartbeat(path);
    created = heartbeat.created;
    is_old = heartbeat.is_old();
    line = heartbeat.line();
    // Version 0.1.0 holds its flock on the heartbeat's own file, and starts the line with no mark.
    const bool is_marked = line.starts_with(kMark);
    // It would never remove the flock's file.
    removes_guard = !line.empty() && !is_marked && flock == Flock::held;
    if (!line.empty() && !is_marked && heartbeat.try_flock() == Flock::busy) flock = Flock::busy;
    is_holder_dead =
        flock == Flock::held && !boot.empty() && line.starts_with((is_marked ? kMark : "") + boot);
  }

  FlockedFile guard;
  Flock flock;
  bool created = false;
  bool is_old = false;
  bool is_holder_dead = false;
  bool removes_guard = false;
  std::string line;
};

[[noreturn]] void throw_in_use(const fs::path& output, std::string_view line) {
  const size_t name = line.find(kBeforeName);
  throw Error(
      "{} is in use by {}; wait for it, or give another --output (if both are tasks of one srun, "
      "add --mpi=pmix)",
      output.string(),
      name == std::string_view::npos
          ? "another job"
          : fmt::format("another job, {}", trimmed(line.substr(name + kBeforeName.size()))));
}

}  // namespace

Lease::Lease(fs::path path, fs::path output, Role role)
    : path_(std::move(path)), output_(std::move(output)) {
  if (is_url(path_)) {
    if (role == Role::holder) on_s3_ = std::make_unique<ObjectLease>(path_, output_);
  } else if (role == Role::writer) {
    descriptor_ = ::open(flock_path(path_).c_str(), O_RDONLY | O_CLOEXEC);
  } else if (is_writable(folder_of(path_))) {
    acquire();
  }
  if (descriptor_ >= 0) ::flock(descriptor_, LOCK_SH | LOCK_NB);
}

void Lease::acquire() {
  const std::string boot = boot_id();

  std::optional<std::string> seen;
  Clock::time_point still_since;
  bool created = false;
  bool has_flock = false;
  bool may_have_rival = false;
  for (int changes = 0; descriptor_ < 0;) {
    throw_if_stop_requested();
    LockProbe probe(path_, boot);
    const auto give_up = [&] {
      if (probe.removes_guard) try_remove_file(flock_path(path_));
      throw_in_use(output_, probe.line);
    };
    created = (created || probe.created) && probe.line.empty();
    if (seen != probe.line) {
      // One change may be the last renewal of a job that was just killed.
      if (seen && ++changes == 2) give_up();
      seen = probe.line;
      still_since = Clock::now();
    }

    const auto still_for = Clock::now() - still_since;
    if (probe.flock == Flock::busy) {
      if (still_for > kShortWait) give_up();
    } else if (created || probe.is_holder_dead || probe.is_old ||
               still_for > (probe.flock == Flock::held ? kShortWait : kExpiry)) {
      has_flock = probe.flock == Flock::held;
      may_have_rival = !created && !probe.is_holder_dead;
      descriptor_ = probe.guard.release();
      break;
    }
    ::close(probe.guard.release());
    std::this_thread::sleep_for(50ms);
  }

  // The boot id tells later jobs on this host that a free flock is proof of our end.
  line_ = fmt::format("{}{} {:016x} ", kMark, has_flock ? boot : "-", random_token());
  count_at_ = line_.size();
  line_ += fmt::format("{:0{}}{}process {} on {}", 0, kCountDigits, kBeforeName, ::getpid(),
                       host_name());
  line_.resize(kLineBytes - 1, ' ');
  line_ += '\n';

  if (!renew(false)) {
    const int error = errno;
    remove_files();
    ::close(descriptor_);
    throw_file_error("write", path_, error);
  }
  // Of two jobs that take over at once, the one that wrote last stays.
  if (may_have_rival) {
    std::this_thread::sleep_for(2 * kHeartbeat);
    renew(true);
    if (is_lost_) {
      ::close(descriptor_);
      throw_in_use(output_, "");
    }
  }
  renewer_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    while (!is_lost_ && !has_lapsed_ &&
           !alarm.wait_for(lock, stop, kHeartbeat, [&] { return stop.stop_requested(); })) {
      if (!renew(true) && is_overdue()) has_lapsed_ = true;
    }
  });
}

// Opens the file each time, because NFS syncs with the server on open and close.
bool Lease::renew(bool only_if_own) {
  const int descriptor = ::open(path_.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) {
    if (errno == ENOENT) is_lost_ = true;
    return false;
  }
  if (only_if_own && is_taken(descriptor)) is_lost_ = true;
  for (uint64_t rest = ++renewals_, digit = kCountDigits; digit-- > 0; rest /= 10) {
    line_[count_at_ + digit] = static_cast<char>('0' + rest % 10);
  }
  const bool written = !is_lost_ && ::pwrite(descriptor, line_.data(), line_.size(), 0) > 0;
  if (::close(descriptor) != 0 || !written) return false;
  renewed_ = Clock::now();
  return true;
}

// From then on a job on another host may take over.
bool Lease::is_overdue() const {
  return Clock::now() - renewed_.load() > kShortWait - 2 * kHeartbeat;
}

void Lease::remove_files() const {
  try_remove_file(path_);
  try_remove_file(flock_path(path_));
}

bool Lease::is_taken(int descriptor) const {
  LineBuffer buffer{};
  const std::string_view found = read_line(descriptor, buffer);
  return !found.empty() && !found.starts_with({line_.data(), count_at_});
}

Lease::~Lease() {
  if (renewer_.joinable()) {
    renewer_.request_stop();
    renewer_.join();
    renew(true);
    if (!is_lost_) remove_files();
  }
  if (descriptor_ >= 0) ::close(descriptor_);
}

void Lease::check() const {
  if (on_s3_) on_s3_->check();
  if (is_lost_) throw_lost();
  // The heartbeat may hang on the filesystem, or this process may have been suspended.
  if (renewer_.joinable() && (has_lapsed_ || is_overdue())) check_afresh();
}

void Lease::check_afresh() const {
  if (on_s3_) on_s3_->check_afresh();
  if (!renewer_.joinable()) return;
  const int descriptor = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_lost = descriptor < 0 ? errno == ENOENT : is_taken(descriptor);
  if (descriptor >= 0) ::close(descriptor);
  if (is_lost) throw_lost();
  if (!has_lapsed_) return;
  throw IoError(
      "{} could not be written for {} s, so another job may have taken over; check the filesystem "
      "and run the same command again",
      path_.string(), kShortWait.count());
}

void Lease::throw_lost() const {
  throw Error(
      "{} was removed, or taken by another job while this one stood still; when no other is "
      "running, run the same command again",
      path_.string());
}

}  // namespace tokenmill
