#include "curate/dedup/unit_lookup.hpp"

#include <algorithm>
#include <utility>

namespace tokenmill {
namespace {

// A request is a unit and how often it was asked about.
constexpr size_t kLookupWords = 2;

// Every `stride`-th value with its place, in order of value.
std::vector<std::pair<uint64_t, uint32_t>> sorted_with_places(std::span<const uint64_t> values,
                                                              size_t stride) {
  std::vector<std::pair<uint64_t, uint32_t>> sorted(values.size() / stride);
  for (uint32_t i = 0; i < sorted.size(); ++i) sorted[i] = {values[i * stride], i};
  if (!std::ranges::is_sorted(sorted)) std::ranges::sort(sorted);
  return sorted;
}

void serve_in_order(std::span<const uint64_t> requests, std::span<uint64_t> answers,
                    size_t answer_words, const UnitLookup::Serve& serve) {
  const auto sorted = sorted_with_places(requests, kLookupWords);
  std::vector<uint64_t> units(sorted.size());
  std::vector<uint64_t> times(sorted.size());
  for (size_t i = 0; i < sorted.size(); ++i) {
    units[i] = sorted[i].first;
    times[i] = requests[sorted[i].second * kLookupWords + 1];
  }
  std::vector<uint64_t> in_order(answers.size());
  serve(units, times, in_order);
  for (size_t i = 0; i < sorted.size(); ++i) {
    std::copy_n(in_order.data() + i * answer_words, answer_words,
                answers.data() + sorted[i].second * answer_words);
  }
}

}  // namespace

void UnitLookup::ask(std::span<const uint64_t> units, size_t answer_words, const Serve& serve) {
  std::vector<uint64_t> requests;
  std::vector<uint32_t> ranks;
  requests.reserve(units.size() * kLookupWords);
  places_.resize(units.size());
  for (const auto& [unit, place] : sorted_with_places(units, 1)) {
    if (ranks.empty() || requests[requests.size() - kLookupWords] != unit) {
      requests.insert(requests.end(), {unit, 0});
      ranks.push_back(sources_.shard_of(unit).rank);
    }
    ++requests.back();
    places_[place] = static_cast<uint32_t>(ranks.size() - 1);
  }
  answer_words_ = answer_words;
  answers_.resize(ranks.size() * answer_words);
  exchange_.ask({kLookupWords, answer_words}, requests, ranks, answers_,
                [&](std::span<const uint64_t> received, std::span<uint64_t> answers) {
                  serve_in_order(received, answers, answer_words, serve);
                });
}

}  // namespace tokenmill
