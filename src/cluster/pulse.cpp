#include "tokenmill/cluster/pulse.hpp"

#include <mpi.h>

#include <chrono>
#include <exception>
#include <utility>

#include "requests.hpp"

namespace tokenmill {

// Every rank sees the same sums in the same order, so all stop after the same round: the first in
// which all say that they have ended.
class Pulse::Rounds {
 public:
  Rounds(uint64_t ranks, std::function<void(uint64_t)> show)
      : ranks_(ranks), show_(std::move(show)) {}

  bool beat(uint64_t bytes_done) {
    mine_.bytes = bytes_done;
    if (in_flight_ && is_complete_round()) complete();
    if (!in_flight_ && Clock::now() >= next_start_) start();
    return !someone_failed_;
  }

  void finish(bool failed) {
    mine_.ended = 1;
    mine_.failed = failed ? 1 : 0;
    do {
      if (!in_flight_) start();
      if (ranks_ > 1) wait_asleep(request_);
      complete();
    } while (sums_.ended < ranks_);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{100};

  struct State {
    uint64_t bytes = 0;
    uint64_t ended = 0;
    uint64_t failed = 0;
  };

  bool is_complete_round() { return ranks_ == 1 || is_complete(request_); }

  void start() {
    sums_ = mine_;
    in_flight_ = true;
    next_start_ = Clock::now() + kInterval;
    if (ranks_ == 1) return;
    MPI_Iallreduce(MPI_IN_PLACE, &sums_, sizeof(State) / sizeof(uint64_t), MPI_UINT64_T, MPI_SUM,
                   MPI_COMM_WORLD, &request_);
  }

  void complete() {
    in_flight_ = false;
    someone_failed_ = sums_.failed > 0;
    if (!someone_failed_) show_(sums_.bytes);
  }

  uint64_t ranks_;
  std::function<void(uint64_t)> show_;
  State mine_;
  State sums_;
  MPI_Request request_ = MPI_REQUEST_NULL;
  bool in_flight_ = false;
  bool someone_failed_ = false;
  Clock::time_point next_start_;
};

Pulse::Pulse(const World& world, std::function<void(uint64_t)> show)
    : world_(world), rounds_(std::make_unique<Rounds>(world.size(), std::move(show))) {}

Pulse::~Pulse() = default;

void Pulse::run(const std::function<void()>& work) {
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  rounds_->finish(failure != nullptr);
  world_.together([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

bool Pulse::beat(uint64_t bytes_done) { return rounds_->beat(bytes_done); }

}  // namespace tokenmill
