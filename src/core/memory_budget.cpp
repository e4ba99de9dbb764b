#include "core/memory_budget.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

namespace tokenmill {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kUnlimited = std::numeric_limits<uint64_t>::max();

// The program's own size differs a little from run to run, and a limit that we name must work.
constexpr uint64_t kRunToRunSlack = kMiB;

// Reads a line such as "VmRSS:   1234 kB".
std::optional<uint64_t> kilobyte_field(const fs::path& path, std::string_view name) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name)) return std::stoull(line.substr(name.size())) * kKiB;
  }
  return {};
}

uint64_t own_status(std::string_view name) {
  const auto bytes = kilobyte_field("/proc/self/status", name);
  if (!bytes) throw Error("cannot measure memory use without /proc/self/status; mount /proc");
  return *bytes;
}

// The tightest limit on a cgroup or any of its ancestors.
uint64_t tightest_limit(const fs::path& mount, fs::path group, const char* file_name) {
  uint64_t limit = kUnlimited;
  for (;; group = group.parent_path()) {
    std::string word;
    std::ifstream(mount / group / file_name) >> word;
    limit = std::min(limit, parse_count(word).value_or(kUnlimited));
    if (group.empty()) return limit;
  }
}

// Lines of /proc/self/cgroup read "0::/path" for version 2 and "4:memory:/path" for version 1.
uint64_t cgroup_limit(const fs::path& root) {
  uint64_t limit = kUnlimited;
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const size_t colon = line.find(':', line.find(':') + 1);
    const fs::path group = fs::path(line.substr(colon + 1)).relative_path();
    if (line.starts_with("0::")) {
      limit = std::min(limit, tightest_limit(root / "sys/fs/cgroup", group, "memory.max"));
    } else if (line.find("memory") < colon) {
      limit = std::min(
          limit, tightest_limit(root / "sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return limit;
}

uint64_t environment_count(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? 0 : parse_count(value).value_or(0);
}

// Slurm counts in MiB, and zero stands for the whole node.
uint64_t slurm_host_grant(uint64_t ranks_on_host) {
  if (const uint64_t node = environment_count("SLURM_MEM_PER_NODE")) return node * kMiB;
  if (const uint64_t cpu = environment_count("SLURM_MEM_PER_CPU")) {
    uint64_t cpus = environment_count("SLURM_CPUS_ON_NODE");
    if (cpus == 0) {
      cpus = ranks_on_host * std::max<uint64_t>(1, environment_count("SLURM_CPUS_PER_TASK"));
    }
    return cpu * cpus * kMiB;
  }
  return kUnlimited;
}

}  // namespace

uint64_t resident_memory() { return own_status("VmRSS:"); }

uint64_t peak_resident_memory() { return own_status("VmHWM:"); }

uint64_t default_memory_limit(uint64_t ranks_on_host, const fs::path& root) {
  const uint64_t host = kilobyte_field(root / "proc/meminfo", "MemTotal:").value_or(kUnlimited);
  const uint64_t granted = std::min({host, cgroup_limit(root), slurm_host_grant(ranks_on_host)});
  return std::min(kGiB, granted / ranks_on_host / 5 * 4);
}

void MemoryBudget::check(std::string_view subject) const {
  if (charged_ > limit_) refuse(subject, 0);
}

void MemoryBudget::refuse(std::string_view subject, uint64_t wanted_spare) const {
  wanted_spare = std::max(wanted_spare, advised_spare_);
  const uint64_t rest =
      charged_ - std::min(limit_ / 8, most_of_eighth_) + wanted_spare + kRunToRunSlack;
  throw Error("{} does not fit in the memory limit of {}; use --memory-limit {}M or more", subject,
              format_size(limit_),
              divide_up(rest + std::min(divide_up(rest, 7), most_of_eighth_), kMiB));
}

}  // namespace tokenmill
