#include "cluster/group.hpp"

#include <mpi.h>

#include <algorithm>
#include <numeric>

#include "cluster/requests.hpp"
#include "cluster/tree.hpp"
#include "core/numbers.hpp"

namespace tokenmill {

Group::Group(const Group& all, uint64_t key) {
  if (all.size_ == 1) return;
  const uint64_t first = all.first_with(key);
  if (all.max(first) == 0) {  // Another communicator would only cost time and memory.
    attach(all.communicator_);
    return;
  }
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_split(MPI_Comm_f2c(all.communicator_), narrow<int>(first), 0, &own);
  attach(MPI_Comm_c2f(own));
  owns_communicator_ = true;
}

Group::~Group() {
  if (!owns_communicator_) return;
  MPI_Comm own = MPI_Comm_f2c(communicator_);
  MPI_Comm_free(&own);
}

void Group::attach(int communicator) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_Comm_f2c(communicator), &rank);
  MPI_Comm_size(MPI_Comm_f2c(communicator), &size);
  communicator_ = communicator;
  rank_ = narrow<uint64_t>(rank);
  size_ = narrow<uint64_t>(size);
}

void Group::reduce(std::span<uint64_t> values, int operation) const {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, values.data(), narrow<int>(values.size()), MPI_UINT64_T,
                 MPI_Op_f2c(operation), MPI_Comm_f2c(communicator_), &request);
  wait_asleep(request);
}

void Group::sum(std::span<uint64_t> values) const {
  if (size_ > 1) reduce(values, MPI_Op_c2f(MPI_SUM));
}

uint64_t Group::sum(uint64_t value) const {
  sum({&value, 1});
  return value;
}

uint64_t Group::max(uint64_t value) const {
  if (size_ > 1) reduce({&value, 1}, MPI_Op_c2f(MPI_MAX));
  return value;
}

uint64_t Group::min(uint64_t value) const {
  if (size_ > 1) reduce({&value, 1}, MPI_Op_c2f(MPI_MIN));
  return value;
}

uint64_t Group::first_with(uint64_t key) const {
  std::vector<uint64_t> keys(size_);
  keys[rank_] = key;
  sum(keys);
  return static_cast<uint64_t>(std::find(keys.begin(), keys.end(), key) - keys.begin());
}

std::vector<uint64_t> Group::all_to_all(std::span<const uint64_t> values) const {
  std::vector<uint64_t> received(values.begin(), values.end());
  if (size_ == 1) return received;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ialltoall(values.data(), 1, MPI_UINT64_T, received.data(), 1, MPI_UINT64_T,
                MPI_Comm_f2c(communicator_), &request);
  wait_asleep(request);
  return received;
}

void Group::all_to_all(std::span<const uint64_t> sent, std::span<const uint64_t> sent_counts,
                       std::span<uint64_t> received,
                       std::span<const uint64_t> received_counts) const {
  if (size_ == 1) {
    std::ranges::copy(sent, received.begin());
    return;
  }
  narrow<int>(std::max(sent.size(), received.size()));
  const auto lay_out = [](std::span<const uint64_t> lengths) {
    std::vector<int> counts(lengths.begin(), lengths.end());
    std::vector<int> starts(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    return std::pair(counts, starts);
  };
  const auto out = lay_out(sent_counts);
  const auto in = lay_out(received_counts);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ialltoallv(sent.data(), out.first.data(), out.second.data(), MPI_UINT64_T, received.data(),
                 in.first.data(), in.second.data(), MPI_UINT64_T, MPI_Comm_f2c(communicator_),
                 &request);
  wait_asleep(request);
}

// Open MPI sends 64 KiB or more down a chain of all ranks, and less down a tree.
void Group::broadcast_bytes(std::span<std::byte> bytes, uint64_t from) const {
  constexpr uint64_t kPiece = 63 * kKiB;
  for (size_t at = 0; at < bytes.size() && size_ > 1; at += kPiece) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(bytes.data() + at, narrow<int>(std::min(kPiece, bytes.size() - at)), MPI_BYTE,
               narrow<int>(from), MPI_Comm_f2c(communicator_), &request);
    wait_asleep(request);
  }
}

std::vector<uint64_t> Group::starts_of(uint64_t count) const {
  std::vector<uint64_t> starts(size_ + 1);
  starts[rank_ + 1] = count;
  sum(starts);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

void Group::gather_bytes(std::span<const std::byte> mine, std::span<const uint64_t> starts,
                         std::span<std::byte> all) const {
  if (size_ == 1) {
    std::ranges::copy(mine, all.begin());
    return;
  }
  Tree tree(MPI_Comm_f2c(communicator_), rank_, size_);
  std::vector<std::byte> passing(is_leader() ? 0 : starts[tree.end()] - starts[rank_]);
  const std::span<std::byte> buffer = is_leader() ? all : passing;
  std::ranges::copy(mine, buffer.begin());
  tree.gather(buffer, [&](uint64_t rank) { return starts[rank]; });
  sleep_until([&] { return tree.is_done(); });
}

}  // namespace tokenmill
