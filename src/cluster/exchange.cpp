#include "cluster/exchange.hpp"

#include <algorithm>
#include <numeric>

#include "core/numbers.hpp"

namespace tokenmill {
namespace {

std::vector<uint64_t> times(std::vector<uint64_t> counts, uint64_t factor) {
  for (uint64_t& count : counts) count *= factor;
  return counts;
}

}  // namespace

// A receiver maps the pages of each sender's shared-memory buffers that it has read.
uint64_t Exchange::memory_for(uint64_t step_words, uint64_t ranks) {
  constexpr uint64_t kPerPeer = 256 * kKiB;
  constexpr uint64_t kMaxPeers = 128;  // Ranks of other hosts cost far less.
  if (ranks == 1) return 0;
  return 4 * step_words * sizeof(uint64_t) + std::min(ranks, kMaxPeers) * kPerPeer + 4 * kMiB;
}

// A counting sort. Returns where each rank's requests start in `order_`, and then their end.
std::vector<uint64_t> Exchange::sort_by_rank(std::span<const uint32_t> ranks) {
  std::vector<uint64_t> starts(world_.size() + 1);
  for (const uint32_t rank : ranks) ++starts[rank + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<uint64_t> next = starts;
  order_.resize(ranks.size());
  for (uint32_t i = 0; i < ranks.size(); ++i) order_[next[ranks[i]]++] = i;
  return starts;
}

void Exchange::ask(Shape shape, std::span<const uint64_t> requests, std::span<const uint32_t> ranks,
                   std::span<uint64_t> answers, const Serve& serve) {
  if (world_.size() == 1) return world_.together([&] { serve(requests, answers); });
  const auto [asked, answered] = shape;
  const std::vector<uint64_t> starts = sort_by_rank(ranks);
  const uint64_t quota =
      std::max<uint64_t>(1, step_words_ / world_.size() / std::max(asked, answered));
  uint64_t most = 0;
  for (uint64_t rank = 0; rank < world_.size(); ++rank) {
    most = std::max(most, starts[rank + 1] - starts[rank]);
  }
  most = world_.max(most);
  outgoing_.reserve(step_words_);
  incoming_.reserve(step_words_);

  for (uint64_t done = 0; done < most; done += quota) {
    std::vector<uint64_t> sent(world_.size());
    for (uint64_t rank = 0; rank < sent.size(); ++rank) {
      sent[rank] = std::min(quota, saturating_sub(starts[rank + 1] - starts[rank], done));
    }
    const auto for_each_sent = [&](auto visit) {
      uint64_t place = 0;
      for (uint64_t rank = 0; rank < sent.size(); ++rank) {
        for (uint64_t i = 0; i < sent[rank]; ++i) visit(order_[starts[rank] + done + i], place++);
      }
    };
    const std::vector<uint64_t> received = world_.all_to_all(sent);
    const uint64_t sent_count = std::reduce(sent.begin(), sent.end());
    const uint64_t received_count = std::reduce(received.begin(), received.end());

    outgoing_.resize(sent_count * asked);
    incoming_.resize(received_count * asked);
    for_each_sent([&](uint64_t request, uint64_t place) {
      for (size_t i = 0; i < asked; ++i)
        outgoing_[place * asked + i] = requests[request * asked + i];
    });
    world_.all_to_all(outgoing_, times(sent, asked), incoming_, times(received, asked));
    outgoing_.resize(received_count * answered);
    world_.together([&] { serve(incoming_, outgoing_); });
    if (answered == 0) continue;

    incoming_.resize(sent_count * answered);
    world_.all_to_all(outgoing_, times(received, answered), incoming_, times(sent, answered));
    for_each_sent([&](uint64_t request, uint64_t place) {
      for (size_t i = 0; i < answered; ++i)
        answers[request * answered + i] = incoming_[place * answered + i];
    });
  }
}

}  // namespace tokenmill
