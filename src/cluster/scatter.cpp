#include "cluster/scatter.hpp"

#include <algorithm>
#include <exception>
#include <numeric>
#include <utility>

#include "cluster/exchange.hpp"

namespace tokenmill {
namespace {

// Each step begins with the highest of these over all ranks.
constexpr uint64_t kNothingToSend = 0;
constexpr uint64_t kSending = 1;
constexpr uint64_t kScatterFailed = 2;

struct PeerFailed : std::exception {};

}  // namespace

uint64_t Scatter::memory_for(uint64_t step_words, uint64_t ranks) {
  return ranks == 1 ? 0
                    : Exchange::memory_for(step_words, ranks) + step_words / 4 * sizeof(Waiting);
}

Scatter::Scatter(const World& world, uint64_t step_words, Receive receive)
    : world_(world), step_words_(step_words), receive_(std::move(receive)) {
  waiting_.reserve(step_words / 4);
  words_.reserve(step_words);
  outgoing_.reserve(step_words);
  incoming_.reserve(2 * step_words);
}

// A rank that is still producing takes a step only when it has messages to send. So a step in which
// no rank has any is the end.
void Scatter::run(const std::function<void()>& produce) {
  std::exception_ptr failure;
  try {
    produce();
    while (step()) {
    }
  } catch (const PeerFailed&) {
    failure = nullptr;  // That rank reports it.
  } catch (...) {
    failure = std::current_exception();
    static_cast<void>(world_.max(kScatterFailed));
  }
  world_.together([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

void Scatter::send(uint32_t rank, std::span<const uint64_t> message) {
  if (rank == world_.rank()) return receive_(message);
  if (words_.size() + message.size() > step_words_) {
    while (!waiting_.empty()) step();
    words_.clear();
  }
  waiting_.push_back(
      {rank, static_cast<uint32_t>(words_.size()), static_cast<uint32_t>(message.size())});
  words_.insert(words_.end(), message.begin(), message.end());
}

// Keeps the offers that fit together. Any one does, so every step makes progress.
std::vector<uint64_t> Scatter::accept(std::vector<uint64_t> offered) const {
  uint64_t room = 2 * step_words_;
  for (uint64_t& words : offered) {
    if (words > room) words = 0;
    room -= words;
  }
  return offered;
}

// Moves the messages for the ranks that have accepted into `outgoing_`, in the order of ranks.
void Scatter::take_waiting(std::span<const uint64_t> granted) {
  std::vector<uint64_t> next(granted.size());
  std::exclusive_scan(granted.begin(), granted.end(), next.begin(), uint64_t{0});
  outgoing_.resize(next.back() + granted.back());
  for (const auto [rank, start, words] : waiting_) {
    if (granted[rank] == 0) continue;
    std::copy_n(&words_[start], words, &outgoing_[next[rank]]);
    next[rank] += words;
  }
  std::erase_if(waiting_, [&](const Waiting& message) { return granted[message.rank] > 0; });
}

bool Scatter::step() {
  const uint64_t state = world_.max(waiting_.empty() ? kNothingToSend : kSending);
  if (state == kScatterFailed) throw PeerFailed();
  if (state == kNothingToSend) return false;
  std::vector<uint64_t> offers(world_.size());
  for (const Waiting& message : waiting_) offers[message.rank] += message.words;
  const std::vector<uint64_t> accepted = accept(world_.all_to_all(offers));
  const std::vector<uint64_t> granted = world_.all_to_all(accepted);
  take_waiting(granted);
  incoming_.resize(std::reduce(accepted.begin(), accepted.end()));
  world_.all_to_all(outgoing_, granted, incoming_, accepted);
  receive_(incoming_);
  return true;
}

}  // namespace tokenmill
