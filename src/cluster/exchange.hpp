#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "cluster/world.hpp"

namespace tokenmill {

/// Sends requests to the ranks that can answer them. It takes as many all-to-all steps as needed,
/// and each step has a fixed size, so memory is bounded even if all requests go to one rank.
class Exchange {
 public:
  /// The 64-bit words of one request and of one answer. An answer may have none.
  struct Shape {
    size_t request_words = 1;
    size_t answer_words = 0;
  };
  /// Answers some requests, in their order. It must not communicate.
  using Serve =
      std::function<void(std::span<const uint64_t> requests, std::span<uint64_t> answers)>;

  /// What an exchange and MPI's buffers take, apart from four bytes for each request.
  static uint64_t memory_for(uint64_t step_words, uint64_t ranks);

  /// In one step a rank sends and receives at most `step_words`.
  Exchange(const World& world, uint64_t step_words) : world_(world), step_words_(step_words) {}

  /// Request i goes to `ranks[i]`. All ranks call it, and if `serve` throws on any, all throw.
  void ask(Shape shape, std::span<const uint64_t> requests, std::span<const uint32_t> ranks,
           std::span<uint64_t> answers, const Serve& serve);

 private:
  std::vector<uint64_t> sort_by_rank(std::span<const uint32_t> ranks);

  const World& world_;
  uint64_t step_words_;
  std::vector<uint32_t> order_;  // The requests, by rank.
  std::vector<uint64_t> outgoing_;
  std::vector<uint64_t> incoming_;
};

}  // namespace tokenmill
