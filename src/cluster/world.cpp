#include "cluster/world.hpp"

#include <mpi.h>

#include <new>
#include <optional>
#include <string>

#include "cluster/launcher.hpp"
#include "cluster/requests.hpp"
#include "cluster/signals.hpp"
#include "core/numbers.hpp"
#include "core/stop.hpp"

namespace tokenmill {
namespace {

std::optional<SharedError> failure_of(const std::function<void()>& step) {
  try {
    step();
    return {};
  } catch (const UsageError& error) {
    return SharedError(error.what(), ExitStatus::wrong_usage);
  } catch (const Stopped& stop) {
    return SharedError(stop.what(), ExitStatus::stopped);
  } catch (const std::bad_alloc&) {
    return SharedError("the machine has no memory left; lower --memory-limit or the rank count",
                       ExitStatus::failed);
  } catch (const std::exception& error) {
    return SharedError(error.what(), ExitStatus::failed);
  }
}

}  // namespace

World::World() : launched_(launcher_size().value_or(1) != 1) {
  if (launcher_size()) die_with_parent();
  if (!launched_) return;
  raise_descriptor_limit(launcher_size().value_or(0));
  int granted = 0;  // The other threads renew the lock and sync shards, and never call MPI.
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
  attach(MPI_Comm_c2f(MPI_COMM_WORLD));
  if (!is_leader()) stop_quietly();

  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  int neighbours = 0;
  MPI_Comm_size(host, &neighbours);
  host_ = rank();
  MPI_Bcast(&host_, 1, MPI_UINT64_T, 0, host);
  MPI_Comm_free(&host);
  ranks_on_host_ = narrow<uint64_t>(neighbours);
  hosts_ = sum(host_ == rank() ? 1 : 0);
}

// mpirun kills the job when one rank exits with a failure, so none leaves before all have printed.
World::~World() {
  if (!launched_) return;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  wait_asleep(request);
  MPI_Finalize();
}

void World::together(const std::function<void()>& step) const {
  const std::optional<SharedError> mine = failure_of(step);
  // A rank that is stopped by another's failure must not hide that failure.
  const uint64_t urgency = !mine ? 2 : (mine->status() == ExitStatus::stopped ? 1 : 0);
  const uint64_t first = min(urgency * size() + rank());
  if (first >= 2 * size()) return;

  std::string message = mine ? static_cast<char>(mine->status()) + std::string(mine->what()) : "";
  broadcast(message, first % size());
  throw SharedError(message.substr(1), static_cast<ExitStatus>(message.front()));
}

void World::on_leader(const std::function<void()>& step) const {
  together([&] {
    if (is_leader()) step();
  });
}

void World::abort(ExitStatus status) const {
  if (size() > 1) MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status));
}

}  // namespace tokenmill
