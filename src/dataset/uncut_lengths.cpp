#include "dataset/uncut_lengths.hpp"

#include <algorithm>
#include <tuple>

#include "dataset/shard_reader.hpp"

namespace tokenmill {
namespace {

constexpr const char* kUncutBins = "uncut/lengths";
constexpr const char* kUncutLongest = "uncut/longest";

}  // namespace

void UncutLengths::add(std::span<const uint64_t> lengths, Position origin) {
  if (lengths.empty()) return;
  for (const uint64_t length : lengths) histogram_.add(length);
  const Longest candidate{*std::max_element(lengths.begin(), lengths.end()), origin};
  add_longest({&candidate, 1});
}

void UncutLengths::add(const UncutLengths& other) {
  histogram_ += other.histogram_;
  add_longest(other.longest_);
}

void UncutLengths::add(const ShardReader& shard) {
  if (!shard.has(kUncutBins)) return;
  for (const Bin& bin : shard.rows<Bin>(kUncutBins)) histogram_.add(bin.min_length, bin.documents);
  add_longest(shard.rows<Longest>(kUncutLongest));
}

void UncutLengths::add_longest(std::span<const Longest> candidates) {
  const auto comes_first = [](const Longest& a, const Longest& b) {
    return std::tie(b.tokens, a.origin) < std::tie(a.tokens, b.origin);
  };
  for (const Longest& candidate : candidates) {
    const auto place = std::lower_bound(longest_.begin(), longest_.end(), candidate, comes_first);
    if (place != longest_.end() && place->origin == candidate.origin) continue;
    longest_.insert(place, candidate);
    if (longest_.size() > kMaxLongest) longest_.pop_back();
  }
}

std::vector<Array> UncutLengths::arrays() {
  if (longest_.empty()) return {};
  bins_.clear();
  const std::span<const uint64_t> counts = histogram_.counts();
  for (size_t bin = 0; bin < counts.size(); ++bin) {
    if (counts[bin] > 0) bins_.push_back({Histogram::edge(bin), counts[bin]});
  }
  return {Array::of_rows<Bin>(kUncutBins, bins_), Array::of_rows<Longest>(kUncutLongest, longest_)};
}

}  // namespace tokenmill
