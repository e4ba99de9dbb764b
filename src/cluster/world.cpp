#include "tokenmill/cluster/world.hpp"

#include <mpi.h>

#include <algorithm>
#include <new>
#include <numeric>
#include <optional>

#include "requests.hpp"
#include "tokenmill/cluster/launcher.hpp"
#include "tokenmill/core/numbers.hpp"

namespace tokenmill {
namespace {

uint64_t ask(int (*question)(MPI_Comm, int*), MPI_Comm communicator) {
  int answer = 0;
  question(communicator, &answer);
  return narrow<uint64_t>(answer);
}

void reduce(std::span<uint64_t> values, MPI_Op operation) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, values.data(), narrow<int>(values.size()), MPI_UINT64_T, operation,
                 MPI_COMM_WORLD, &request);
  wait_asleep(request);
}

std::optional<SharedError> failure_of(const std::function<void()>& step) {
  try {
    step();
    return {};
  } catch (const UsageError& error) {
    return SharedError(error.what(), true);
  } catch (const std::bad_alloc&) {
    return SharedError("the machine has no memory left; lower --memory-limit or the rank count",
                       false);
  } catch (const std::exception& error) {
    return SharedError(error.what(), false);
  }
}

}  // namespace

World::World() : launched_(is_under_launcher()) {
  if (!launched_) return;
  MPI_Init(nullptr, nullptr);
  rank_ = ask(MPI_Comm_rank, MPI_COMM_WORLD);
  size_ = ask(MPI_Comm_size, MPI_COMM_WORLD);
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  ranks_on_host_ = ask(MPI_Comm_size, host);
  hosts_ = sum(ask(MPI_Comm_rank, host) == 0 ? 1 : 0);
  MPI_Comm_free(&host);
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
  const uint64_t first = min(mine ? rank_ : size_);
  if (first == size_) return;
  std::string message = mine ? mine->what() : "";
  broadcast(message, first);
  const bool is_usage = max(rank_ == first && mine && mine->is_usage() ? 1 : 0) != 0;
  throw SharedError(message, is_usage);
}

void World::on_leader(const std::function<void()>& step) const {
  together([&] {
    if (is_leader()) step();
  });
}

void World::sum(std::span<uint64_t> values) const {
  if (size_ > 1) reduce(values, MPI_SUM);
}

uint64_t World::sum(uint64_t value) const {
  sum({&value, 1});
  return value;
}

uint64_t World::max(uint64_t value) const {
  if (size_ > 1) reduce({&value, 1}, MPI_MAX);
  return value;
}

uint64_t World::min(uint64_t value) const {
  if (size_ > 1) reduce({&value, 1}, MPI_MIN);
  return value;
}

// In pieces, since MPI counts in 32 bits and may buffer a whole message.
void World::broadcast_bytes(std::span<std::byte> bytes, uint64_t from) const {
  for (size_t at = 0; at < bytes.size() && size_ > 1; at += kMiB) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(bytes.data() + at, narrow<int>(std::min(kMiB, bytes.size() - at)), MPI_BYTE,
               narrow<int>(from), MPI_COMM_WORLD, &request);
    wait_asleep(request);
  }
}

void World::gather_bytes(std::span<const std::byte> mine, std::span<std::byte> all) const {
  if (size_ == 1) {
    std::copy(mine.begin(), mine.end(), all.begin());
    return;
  }
  narrow<int>(all.size());
  const int count = narrow<int>(mine.size());
  std::vector<int> counts(size_);
  std::vector<int> starts(size_);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Igather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, 0, MPI_COMM_WORLD, &request);
  wait_asleep(request);
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  MPI_Igatherv(mine.data(), count, MPI_BYTE, all.data(), counts.data(), starts.data(), MPI_BYTE, 0,
               MPI_COMM_WORLD, &request);
  wait_asleep(request);
}

void World::abort(int status) const {
  if (size_ > 1) MPI_Abort(MPI_COMM_WORLD, status);
}

}  // namespace tokenmill
