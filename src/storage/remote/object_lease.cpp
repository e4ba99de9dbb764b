#include "storage/remote/object_lease.hpp"

#include <unistd.h>

#include <fstream>
#include <sstream>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/machine.hpp"
#include "core/stop.hpp"
#include "core/utf8.hpp"
#include "storage/remote/s3.hpp"
#include "storage/remote/settings.hpp"
#include "storage/remote/store.hpp"
#include "storage/storage.hpp"

namespace tokenmill {

// The object's one line is "TOKEN COUNT PLACE PID START by process PID on HOST", or "free".

namespace {

constexpr std::string_view kFree = "free\n";
constexpr int kRenewalsPerExpiry = 12;

// Equal for processes that see each other's ids. "-" if it cannot be told.
std::string place_of_this_process() {
  const std::optional<FileStatus> ids = try_stat_file("/proc/self/ns/pid");
  const std::string boot = boot_id();
  return ids && !boot.empty() ? fmt::format("{}/{}/{}", boot, ids->inode, ::getuid()) : "-";
}

// When a live process started, which tells it from a later one with the same id. Else "-".
std::string start_of_process(const std::string& id) {
  constexpr int kFieldsAfterState = 19;
  std::string line;
  std::getline(std::ifstream("/proc/" + id + "/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string field;
  if (!(fields >> field) || field == "Z" || field == "X") return "-";
  for (int i = 0; i < kFieldsAfterState; ++i) fields >> field;
  return field;
}

bool is_holder_dead(const std::string& line) {
  std::string skipped;
  std::string place;
  std::string id;
  std::string start;
  std::istringstream(line) >> skipped >> skipped >> place >> id >> start;
  return place != "-" && place == place_of_this_process() && parse_count(id) && start != "-" &&
         start_of_process(id) != start;
}

}  // namespace

ObjectLease::ObjectLease(std::string url, std::string output)
    : url_(std::move(url)),
      output_(std::move(output)),
      expiry_(std::chrono::seconds(seconds_from("TOKENMILL_LEASE_SECONDS", 60))),
      token_(format_hash(random_token())) {
  acquire();
  try {
    check_conditions_hold();
  } catch (...) {
    release();
    throw;
  }
  renewer_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested() && !is_lost_ && !is_stop_requested()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      if (Clock::now() - renewed_.load() < expiry_ / kRenewalsPerExpiry) continue;
      try {
        is_lost_ = !renew("If-Match: " + etag_);
      } catch (const std::exception&) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));  // `check` sees the lapse.
      }
    }
  });
}

ObjectLease::~ObjectLease() {
  is_ending_ = true;
  renewer_ = {};
  if (!is_lost_) release();
}

std::optional<ObjectLease::Seen> ObjectLease::read(bool is_cleanup) const {
  HttpCall call{"read " + url_};
  call.is_cleanup = is_cleanup;
  const HttpResponse response = send_to_s3(S3Url::parse(url_), {}, call);
  if (response.status == 404) return {};
  if (!response.is_ok()) s3_store().refuse(call.task, response);
  return Seen{response.body, std::string(response.header("etag"))};
}

std::optional<std::string> ObjectLease::put(const std::string& line, const std::string& condition,
                                            bool is_cleanup) const {
  HttpCall call{"write " + url_, {.method = "PUT", .url = "", .headers = {condition}}};
  call.is_cleanup = is_cleanup;
  call.request.poll = [&] {
    if (is_ending_ && !is_cleanup) throw Stopped();
  };
  set_body(call, line);
  const HttpResponse response = send_to_s3(S3Url::parse(url_), {}, call);
  if (response.is_ok()) return std::string(response.header("etag"));
  if (response.status == 412 || (response.status == 404 && condition.starts_with("If-Match"))) {
    return {};
  }
  s3_store().refuse(call.task, response);
  return {};
}

std::string ObjectLease::next_line() {
  const std::string id = std::to_string(::getpid());
  return fmt::format("{} {} {} {} {} by process {} on {}\n", token_, ++renewals_,
                     place_of_this_process(), id, start_of_process(id), id, host_name());
}

bool ObjectLease::renew(const std::string& condition) {
  const Clock::time_point started = Clock::now();
  if (const auto etag = put(next_line(), condition, false)) {
    etag_ = *etag;
    renewed_ = started;
    return true;
  }
  // An attempt whose answer was lost may have landed.
  const std::optional<Seen> seen = read();
  if (!seen || !seen->line.starts_with(token_)) return false;
  return renew("If-Match: " + seen->etag);
}

void ObjectLease::acquire() {
  std::optional<std::string> first_line;
  int changes = 0;
  for (Clock::time_point still_since;;
       std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
    const std::optional<Seen> seen = read();
    const std::string line = seen ? seen->line : std::string(kFree);
    if (first_line != line) {
      // One change may be the last renewal of a job that was just killed.
      if (first_line && line != kFree && ++changes == 2) {
        const size_t name = line.find(" by ");
        throw Error("{} is in use by another job{}; wait for it, or give another --output", output_,
                    name == line.npos ? "" : ", " + printable(trimmed(line.substr(name + 4, 100))));
      }
      first_line = line;
      still_since = Clock::now();
    }
    const bool is_free =
        line == kFree || is_holder_dead(line) || Clock::now() - still_since > expiry_;
    if (is_free && renew(seen ? "If-Match: " + seen->etag : "If-None-Match: *")) return;
  }
}

void ObjectLease::check_conditions_hold() {
  for (const char* condition :
       {"If-None-Match: *", R"(If-Match: "0123456789abcdef0123456789abcdef")"}) {
    if (!put(next_line(), condition, false)) continue;
    throw Error(
        "the server of {} ignores conditional writes, so two jobs could damage each other there; "
        "write to a folder and copy that, or use another server",
        output_);
  }
}

// A lease that is not released only makes the next job wait.
void ObjectLease::release() noexcept {
  try {
    const std::optional<Seen> seen = read(true);
    if (seen && seen->line.starts_with(token_)) {
      static_cast<void>(put(std::string(kFree), "If-Match: " + seen->etag, true));
    }
  } catch (const std::exception&) {
    return;
  }
}

void ObjectLease::check() const {
  if (is_lost_ || Clock::now() - renewed_.load() > expiry_ / 2) check_afresh();
}

// No other job takes over in the first half of the expiry, which leaves the second half for the
// step that follows. Past that, only a new renewal shows that the lease is still ours.
void ObjectLease::check_afresh() const {
  if (is_stop_requested()) return;
  const std::optional<Seen> seen = read();
  const Clock::time_point started = Clock::now();
  bool is_own = seen && seen->line.starts_with(token_);
  while (is_own && Clock::now() - renewed_.load() > expiry_ / 2) {
    throw_if_stop_requested();
    if (Clock::now() - started > std::max<Clock::duration>(expiry_, std::chrono::minutes(1))) {
      throw IoError("{} could not be renewed; check the network and run the same command again",
                    url_);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    is_own = !is_lost_;
  }
  if (is_own) return;
  throw Error(
      "{} was removed, or taken by another job while this one stood still; when no other is "
      "running, run the same command again",
      url_);
}

}  // namespace tokenmill
