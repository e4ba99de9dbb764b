#include "cluster/work_stealer.hpp"

#include <mpi.h>

#include <chrono>
#include <exception>
#include <utility>
#include <vector>

#include "cluster/assignments.hpp"
#include "cluster/requests.hpp"
#include "cluster/tree.hpp"
#include "core/stop.hpp"

namespace tokenmill {

// In a round the leader gathers every rank's state and scatters an assignment to each. Both steps
// are non-blocking, and are moved along by the workers' calls of poll.
class WorkStealer::Rounds {
 public:
  Rounds(const World& world, std::function<void(uint64_t)> show)
      : is_leader_(world.is_leader()),
        interval_(std::chrono::microseconds(20'000 + 200 * world.size())),
        show_(std::move(show)),
        tree_(MPI_COMM_WORLD, world.rank(), world.size()),
        states_(tree_.end() - world.rank()),
        assignments_(states_.size()) {}

  void set_worker(Worker& worker) { worker_ = &worker; }
  [[nodiscard]] bool is_stopping() const { return assignment_.stop || is_stop_requested(); }

  void poll() {
    if (phase_ == Phase::resting && Clock::now() >= next_start_) report();
    while (phase_ != Phase::resting && tree_.is_done()) advance();
  }

  // Sleeps until there is more to do. The range is empty when all ranks have ended.
  ByteRange wait_for_work(bool has_failed) {
    has_failed_ = has_failed;
    is_idle_ = true;
    while (assignment_.take.size() == 0 && !assignment_.leave) {
      if (phase_ == Phase::resting) report();
      while (phase_ != Phase::resting) {
        sleep_until([&] { return tree_.is_done(); });
        advance();
      }
    }
    is_idle_ = false;
    return std::exchange(assignment_.take, {});
  }

 private:
  using Clock = std::chrono::steady_clock;
  enum class Phase : uint8_t { resting, reporting, listening };

  void report() {
    states_.front() = {worker_->bytes_done(), is_idle_ ? 0 : worker_->spare_seconds(),
                       std::exchange(stolen_range_, {}), is_idle_, has_failed_ || is_stopping()};
    phase_ = Phase::reporting;
    next_start_ = Clock::now() + interval_;
    tree_.gather(std::as_writable_bytes(std::span(states_)),
                 [](uint64_t rank) { return rank * sizeof(RankState); });
  }

  void listen() {
    phase_ = Phase::listening;
    if (is_leader_) {
      assignments_ = assign_work(states_);
      uint64_t bytes = 0;
      for (const RankState& state : states_) bytes += state.bytes_done;
      if (!assignments_.front().stop) show_(bytes);
    }
    tree_.scatter(std::as_writable_bytes(std::span(assignments_)),
                  [](uint64_t rank) { return rank * sizeof(Assignment); });
  }

  void advance() {
    if (phase_ == Phase::reporting) return listen();
    phase_ = Phase::resting;
    assignment_ = assignments_.front();
    if (assignment_.give && !is_idle_) stolen_range_ = worker_->give_away();
    if (stolen_range_.size() > 0) next_start_ = {};
  }

  bool is_leader_;
  Clock::duration interval_;  // Longer with more ranks, since the leader has its own work too.
  std::function<void(uint64_t)> show_;
  Worker* worker_ = nullptr;

  Phase phase_ = Phase::resting;
  Clock::time_point next_start_;
  bool is_idle_ = false;
  bool has_failed_ = false;
  ByteRange stolen_range_;
  Assignment assignment_;

  Tree tree_;
  // Of this rank's subtree. MPI owns them during a transfer.
  std::vector<RankState> states_;
  std::vector<Assignment> assignments_;
};

WorkStealer::WorkStealer(const World& world, std::function<void(uint64_t)> show)
    : world_(world), rounds_(std::make_unique<Rounds>(world, std::move(show))) {}

WorkStealer::~WorkStealer() = default;

void WorkStealer::run(Worker& worker, ByteRange own) {
  rounds_->set_worker(worker);
  std::exception_ptr failure;
  do {
    try {
      if (own.size() > 0) worker.work(own);
    } catch (...) {
      failure = std::current_exception();
    }
    own = rounds_->wait_for_work(failure != nullptr);
  } while (own.size() > 0);

  world_.together([&] {
    if (failure) std::rethrow_exception(failure);
    if (rounds_->is_stopping()) throw Stopped();
  });
}

void WorkStealer::poll() {
  rounds_->poll();
  if (rounds_->is_stopping()) throw Stopped();
}

}  // namespace tokenmill
