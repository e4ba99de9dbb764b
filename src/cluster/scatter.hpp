#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "cluster/world.hpp"

namespace tokenmill {

/// Lets every rank stream messages of any length to any rank, in all-to-all steps. A receiver
/// accepts in each step only what it has room for, so memory is bounded even if all send to one.
class Scatter {
 public:
  /// Takes some whole messages, back to back. It must not communicate.
  using Receive = std::function<void(std::span<const uint64_t>)>;

  /// What a Scatter and MPI's buffers take, if a message has at least four words.
  static uint64_t memory_for(uint64_t step_words, uint64_t ranks);

  /// No message may be longer than `step_words`.
  Scatter(const World& world, uint64_t step_words, Receive receive);

  /// Runs `produce`, which calls `send`, and returns when all ranks' messages have arrived. All
  /// ranks call it, and if `produce` or `receive` throws on any, all throw.
  void run(const std::function<void()>& produce);

  void send(uint32_t rank, std::span<const uint64_t> message);

 private:
  struct Waiting {
    uint32_t rank;
    uint32_t start;
    uint32_t words;
  };

  bool step();
  [[nodiscard]] std::vector<uint64_t> accept(std::vector<uint64_t> offered) const;
  void take_waiting(std::span<const uint64_t> granted);

  const World& world_;
  uint64_t step_words_;
  Receive receive_;
  std::vector<Waiting> waiting_;
  std::vector<uint64_t> words_;  // Of those messages.
  std::vector<uint64_t> outgoing_;
  std::vector<uint64_t> incoming_;
};

}  // namespace tokenmill
