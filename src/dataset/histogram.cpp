#include "dataset/histogram.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/error.hpp"
#include "core/numbers.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kLongest = uint64_t{1} << 56U;

// The edges from kExactUpTo on.
const std::vector<uint64_t>& wide_edges() {
  static const std::vector<uint64_t> edges = [] {
    std::vector<uint64_t> list{Histogram::kExactUpTo};
    while (list.back() <= kLongest) list.push_back(list.back() + list.back() / 128);
    return list;
  }();
  return edges;
}

size_t bin_of(uint64_t length) {
  if (length < Histogram::kExactUpTo) return length;
  if (length > kLongest) throw Corruption("a document cannot be {} tokens long", length);
  const auto after = std::upper_bound(wide_edges().begin(), wide_edges().end(), length);
  return Histogram::kExactUpTo + static_cast<size_t>(after - wide_edges().begin()) - 1;
}

}  // namespace

Histogram::Histogram(std::span<const uint64_t> counts) : counts_(counts.begin(), counts.end()) {
  if (counts.size() > bin_of(kLongest) + 1)
    throw Corruption("a histogram cannot have {} bins", counts.size());
}

std::span<uint64_t> Histogram::all_counts() {
  counts_.resize(bin_of(kLongest) + 1);
  return counts_;
}

uint64_t Histogram::edge(size_t bin) {
  return bin < kExactUpTo ? bin : wide_edges()[bin - kExactUpTo];
}

void Histogram::add(uint64_t length, uint64_t documents) {
  const size_t bin = bin_of(length);
  if (bin >= counts_.size()) counts_.resize(bin + 1);
  counts_[bin] += documents;
}

void Histogram::add_documents(std::span<const uint64_t> offsets) {
  for (size_t i = 1; i < offsets.size(); ++i) add(offsets[i] - offsets[i - 1]);
}

Histogram& Histogram::operator+=(const Histogram& other) {
  counts_.resize(std::max(counts_.size(), other.counts_.size()));
  std::transform(other.counts_.begin(), other.counts_.end(), counts_.begin(), counts_.begin(),
                 std::plus<>());
  return *this;
}

std::span<const uint64_t> Histogram::counts() const {
  const auto last = std::find_if(counts_.rbegin(), counts_.rend(), [](auto n) { return n > 0; });
  return {counts_.begin(), last.base()};
}

uint64_t Histogram::percentile(uint64_t percent) const {
  const uint64_t documents = std::accumulate(counts_.begin(), counts_.end(), uint64_t{0});
  const uint64_t wanted = std::max<uint64_t>(1, divide_up(documents * percent, 100));
  size_t bins = 0;
  for (uint64_t seen = 0; seen < wanted; ++bins) seen += counts_.at(bins);
  return edge(bins) - 1;
}

}  // namespace tokenmill
