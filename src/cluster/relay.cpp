#include "cluster/relay.hpp"

#include <utility>

#include "cluster/requests.hpp"
#include "core/numbers.hpp"

namespace tokenmill {

struct Relay::Transfers {
  MPI_Request receiving = MPI_REQUEST_NULL;
  MPI_Request sending = MPI_REQUEST_NULL;
  std::string incoming;
  std::string outgoing;
};

Relay::Relay(std::optional<uint64_t> from, std::optional<uint64_t> to)
    : from_(from), to_(to), transfers_(std::make_unique<Transfers>()) {}

Relay::~Relay() = default;

std::string Relay::receive(const std::function<void()>& poll) {
  Transfers& own = *transfers_;
  sleep_until([&] {
    poll();
    int has_come = 0;
    MPI_Status status{};
    if (from_) MPI_Iprobe(narrow<int>(*from_), kRelayTag, MPI_COMM_WORLD, &has_come, &status);
    if (has_come != 0) {
      int size = 0;
      MPI_Get_count(&status, MPI_BYTE, &size);
      own.incoming.resize(narrow<size_t>(size));
      MPI_Irecv(own.incoming.data(), size, MPI_BYTE, status.MPI_SOURCE, kRelayTag, MPI_COMM_WORLD,
                &own.receiving);
      from_.reset();
    }
    return !from_ && is_complete(own.receiving);
  });
  return std::exchange(own.incoming, {});
}

void Relay::send(std::string message) {
  if (!to_) return;
  const std::string& held = transfers_->outgoing = std::move(message);
  MPI_Isend(held.data(), narrow<int>(held.size()), MPI_BYTE, narrow<int>(*to_), kRelayTag,
            MPI_COMM_WORLD, &transfers_->sending);
  to_.reset();
}

void Relay::poll() {
  if (!transfers_->outgoing.empty() && is_complete(transfers_->sending))
    std::string().swap(transfers_->outgoing);
}

void Relay::finish() {
  send({});
  receive([] {});
  wait_asleep(transfers_->sending);
}

}  // namespace tokenmill
