#include "pipeline/input_view.hpp"

#include <array>
#include <cerrno>
#include <functional>
#include <span>
#include <utility>

#include "core/machine.hpp"
#include "core/stop.hpp"
#include "input/comparison.hpp"
#include "input/listing.hpp"
#include "storage/posix/many_files.hpp"
#include "storage/remote/in_parallel.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

// Beyond this, hosts do not list again what is plainly on a filesystem that they share.
constexpr uint64_t kFewFiles = 1000;

// A short list is made even if the limit is too low, so that the message can name all that is
// needed.
InputList list_beside(uint64_t held, const InputPaths& paths, const MemoryBudget& budget,
                      const std::function<void(const Error&)>& explain = {}) {
  try {
    return list_inputs(paths.arguments, paths.output, saturating_sub(budget.spare(), held) + kMiB,
                       paths.listing);
  } catch (const MemoryShortage& shortage) {
    budget.refuse(shortage.what(), held + shortage.needed());
  } catch (const Error& error) {
    if (explain) explain(error);
    throw;
  }
}

void share_list(const Group& ranks, InputList& inputs) {
  auto [paths, entries] = std::move(inputs).release();
  ranks.broadcast(paths);
  ranks.broadcast(entries);
  inputs = InputList(std::move(paths), std::move(entries));
}

// Equal for ranks that find the same files under the arguments and some of the leader's paths.
uint64_t view_key(const World& world, const InputPaths& paths, const InputList& inputs) {
  constexpr uint64_t kFilesTried = 32;
  Hasher anywhere;
  Hasher on_host;
  const auto look_at = [&](const std::string& path) {
    if (is_url_text(path)) return;
    const FileStatus status = try_stat_file(path).value_or(FileStatus());
    const FileStamp stamp = status.kind == FileStatus::Kind::file ? status.stamp : FileStamp();
    const std::array<uint64_t, 4> facts{hash_bytes(path), status.inode, stamp.size,
                                        stamp.modified_ns};
    const std::array<uint64_t, 3> place{world.host(), status.device, anywhere.value()};
    anywhere.add(bytes_of(std::span<const uint64_t>(facts)));
    on_host.add(bytes_of(std::span<const uint64_t>(place)));
  };
  const std::vector<std::string>& arguments = paths.arguments;
  for (size_t i = 0; i < arguments.size(); i += divide_up(arguments.size(), kFilesTried)) {
    look_at(arguments[i]);
  }
  for (uint64_t i = 0; i < inputs.size(); i += divide_up(inputs.size(), kFilesTried)) {
    look_at(std::string(inputs.path(i)));
  }
  look_at(".");

  const uint64_t own = on_host.value() ^ anywhere.value();
  const uint64_t leaders_own = world.from_leader(own);
  const bool is_shared = world.from_leader(anywhere.value()) == anywhere.value();
  return is_shared && inputs.size() > kFewFiles ? leaders_own : own;
}

// On a network filesystem, a stat for each file is most of what a listing costs. So the ranks that
// see the leader's files divide those calls.
void share_stamps(const World& world, const Group& view, InputList& inputs) {
  constexpr uint64_t kAtOnce = 64 * kKiB;
  const auto is_unknown = [](const auto& entry) {
    return entry.stamp.size == InputList::kUnknownSize;
  };
  if (std::ranges::none_of(inputs.entries(), is_unknown)) return;
  FileVisitor visitor;
  const bool sees_them = view.max(world.is_leader() ? 1 : 0) != 0;
  for (uint64_t first = 0; first < inputs.size(); first += kAtOnce) {
    const auto entries = inputs.entries().subspan(first, std::min(kAtOnce, inputs.size() - first));
    std::vector<uint64_t> stamps(2 * entries.size());
    world.together([&] {
      const uint64_t last = sees_them ? view.share_start(entries.size(), view.rank() + 1) : 0;
      for (uint64_t i = view.share_start(entries.size(), view.rank()); i < last; ++i) {
        if (!is_unknown(entries[i])) continue;
        const std::optional<FileStamp> stamp = visitor.try_stamp(inputs.path(first + i));
        if (const int error = errno; !stamp)
          throw_file_error("read the input", inputs.path(first + i), error);
        stamps[2 * i] = stamp->size;
        stamps[2 * i + 1] = stamp->modified_ns;
      }
    });
    world.sum(stamps);
    for (uint64_t i = 0; i < entries.size(); ++i) {
      if (is_unknown(entries[i])) inputs.set_stamp(first + i, {stamps[2 * i], stamps[2 * i + 1]});
    }
  }
}

[[noreturn]] void throw_other_inputs(const World& world, const std::string& difference) {
  throw Error(
      "the hosts see different inputs: compared with rank 0, rank {} on {} {}; give every host all "
      "of the same files (on SageMaker, FullyReplicated), or convert each host's files alone and "
      "merge the datasets",
      world.rank(), host_name(), difference);
}

InputList list_again(const World& world, const InputPaths& paths, const MemoryBudget& budget,
                     const InputList& leaders, std::span<const Extent> spots) {
  InputList own = list_beside(leaders.memory(), paths, budget, [&](const Error& error) {
    throw_other_inputs(world, fmt::format("cannot list them ({})", error.what()));
  });
  if (const auto difference = difference_between(own, leaders)) {
    throw_other_inputs(world, *difference);
  }
  ExtentChecker checker(own);
  for (const Extent& spot : spots) {
    if (checker.is_unchanged(spot)) continue;
    throw_other_inputs(world, fmt::format("has other bytes in {}", own.path(spot.input)));
  }
  return own;
}

}  // namespace

InputView::InputView(const World& world, const InputPaths& paths, const MemoryBudget& budget,
                     InputList& inputs) {
  paths.listing.leaves_stamps = world.size() > 1;
  world.on_leader([&] { inputs = list_beside(0, paths, budget); });
  paths.listing.leaves_stamps = false;
  share_list(world, inputs);
  bool has_local = false;
  for (uint64_t input = 0; input < inputs.size() && !has_local; ++input)
    has_local = !inputs.is_remote(input);
  ranks_ = std::make_unique<Group>(
      world, world.size() > 1 && has_local ? view_key(world, paths, inputs) : 0);
  share_stamps(world, *ranks_, inputs);
  if (ranks_->size() == world.size()) return;

  std::vector<Extent> spots;
  world.on_leader([&] { spots = spot_checks(inputs); });
  world.broadcast(spots);
  world.together([&] {
    if (!ranks_->is_leader() || world.is_leader()) return;
    inputs = list_again(world, paths, budget, inputs, spots);
  });
  share_list(*ranks_, inputs);
}

// A file that is gone was read as it was listed, and its owner may have needed the space.
void InputView::check_unchanged(const InputList& inputs) const {
  const auto check = [&](uint64_t input) {
    throw_if_stop_requested();
    const auto status = try_stat_file(inputs.location(input));
    if (status) inputs.check_stamp(input, status->stamp);
  };
  FileVisitor visitor;
  std::vector<uint64_t> remote;
  const uint64_t last = ranks_->share_start(inputs.size(), ranks_->rank() + 1);
  for (uint64_t input = ranks_->share_start(inputs.size(), ranks_->rank()); input < last; ++input) {
    if (!inputs.is_remote(input)) {
      if (const auto stamp = visitor.try_stamp(inputs.path(input)))
        inputs.check_stamp(input, *stamp);
    } else if (!is_hub_url(inputs.path(input)) && !inputs.entries()[input].has_secret) {
      remote.push_back(
          input);  // A commit on the hub cannot change, and a signed URL may have expired.
    }
  }
  in_parallel(remote.size(), [&](uint64_t number) { check(remote[number]); });
}

}  // namespace tokenmill
