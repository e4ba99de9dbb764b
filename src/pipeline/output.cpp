#include "pipeline/output.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/hash.hpp"
#include "core/machine.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

constexpr std::string_view kProbe = ".probe-";

// An empty file that shows other hosts whether they see this folder.
class Probe {
 public:
  Probe(const fs::path& folder, const std::string& stem, uint64_t rank)
      : path_(folder / (stem + std::to_string(rank))) {
    File::create(path_);
  }
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe() { try_remove_file(path_); }

 private:
  fs::path path_;
};

// Within a host an inode tells folders apart. Between hosts only what they see in them does.
uint64_t find_folder(const World& world, const fs::path& folder) {
  if (is_url(folder)) return 0;
  FileStatus status;
  world.together([&] {
    make_folder(folder);
    status = stat_file(folder).value_or(status);
  });
  const std::array<uint64_t, 3> place{world.host(), status.device, status.inode};
  const uint64_t prober = world.first_with(hash_bytes(bytes_of(std::span<const uint64_t>(place))));
  if (world.max(prober) == 0) return 0;

  const std::string stem = fmt::format("{}{:x}-", kProbe, world.from_leader(random_token()));
  std::vector<uint64_t> lowest_seen(world.size());
  std::optional<Probe> probe;
  world.together([&] {
    if (prober == world.rank()) probe.emplace(folder, stem, prober);
  });
  world.together([&] {
    if (!probe) return;
    uint64_t& lowest = lowest_seen[prober] = prober;
    for_each_name(folder, [&](const fs::path& name) {
      if (!name.native().starts_with(stem)) return;
      lowest = std::min(lowest, parse_count(name.native().substr(stem.size())).value_or(lowest));
    });
  });
  world.sum(lowest_seen);
  return lowest_seen[prober];
}

}  // namespace

Output::Output(const World& world, OutputOptions options)
    : options_(std::move(options)),
      layout_(options_.folder),
      folder_(find_folder(world, layout_.folder())),
      ranks_(world, folder_),
      folders_(world.sum(ranks_.is_leader() ? 1 : 0)) {
  world.together([&] {
    if (!ranks_.is_leader()) return;
    lease_.emplace(layout_.lock(), layout_.folder(), Lease::Role::holder);
    for_each_name(layout_.folder(), [&](const fs::path& name) {
      if (name.native().starts_with(kProbe)) remove_file(layout_.folder() / name);
    });
  });
  if (!lease_) lease_.emplace(layout_.lock(), layout_.folder(), Lease::Role::writer);
}

}  // namespace tokenmill
