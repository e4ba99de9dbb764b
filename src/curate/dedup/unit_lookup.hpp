#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "cluster/exchange.hpp"
#include "curate/sources.hpp"

namespace tokenmill {

/// Asks about units, each on the rank that has its shard.
class UnitLookup {
 public:
  /// Gets some of this rank's units, sorted, with how often each was asked about. A unit repeats if
  /// several ranks ask. It writes the answer for each.
  using Serve = std::function<void(std::span<const uint64_t> units, std::span<const uint64_t> times,
                                   std::span<uint64_t> answers)>;

  UnitLookup(const Sources& sources, Exchange& exchange) : sources_(sources), exchange_(exchange) {}

  /// `units` may have any order, and a unit that repeats is sent once. All ranks call it.
  void ask(std::span<const uint64_t> units, size_t answer_words, const Serve& serve);

  /// The answer for `units[i]`, until the next `ask`.
  [[nodiscard]] std::span<const uint64_t> answer(size_t i) const {
    return std::span(answers_).subspan(places_[i] * answer_words_, answer_words_);
  }

 private:
  const Sources& sources_;
  Exchange& exchange_;
  size_t answer_words_ = 0;
  std::vector<uint32_t> places_;
  std::vector<uint64_t> answers_;
};

}  // namespace tokenmill
