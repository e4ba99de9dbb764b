#include "report/length_figures.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/numbers.hpp"
#include "report/html.hpp"

namespace tokenmill {

std::vector<Kept> kept_at_cutoffs(const Histogram& histogram, uint64_t tokens) {
  constexpr uint64_t kUsualFirst = 128;
  const std::span<const uint64_t> counts = histogram.counts();
  const uint64_t documents = std::accumulate(counts.begin(), counts.end(), uint64_t{0});
  const uint64_t last = std::bit_ceil(Histogram::edge(counts.size() - 1));

  std::vector<Kept> rows;
  uint64_t whole = 0;
  uint64_t whole_tokens = 0;
  size_t bin = 0;
  for (uint64_t cutoff = std::clamp<uint64_t>(last / 8, 1, kUsualFirst); cutoff <= last;
       cutoff *= 2) {
    for (; bin < counts.size() && Histogram::edge(bin) <= cutoff; ++bin) {
      const uint64_t middle = (Histogram::edge(bin) + Histogram::edge(bin + 1) - 1) / 2;
      whole += counts[bin];
      whole_tokens += counts[bin] * std::min(middle, cutoff);
    }
    if (whole == documents) whole_tokens = tokens;
    rows.push_back({cutoff, share_of(whole, documents),
                    share_of(whole_tokens + (documents - whole) * cutoff, tokens),
                    share_of(whole_tokens, tokens),
                    cutoff >= Histogram::kExactUpTo && cutoff < histogram.percentile(100)});
  }
  return rows;
}

std::vector<LengthBucket> length_buckets(const Histogram& histogram) {
  const std::span<const uint64_t> counts = histogram.counts();
  std::vector<LengthBucket> buckets;
  for (size_t bin = 0; bin < counts.size(); ++bin) {
    const uint64_t edge = Histogram::edge(bin);
    if (buckets.empty() || std::bit_width(edge) > std::bit_width(buckets.back().shortest)) {
      if (buckets.size() == 1 && buckets.front().documents == 0) buckets.clear();
      buckets.push_back({edge});
    }
    LengthBucket& bucket = buckets.back();
    bucket.longest = Histogram::edge(bin + 1) - 1;
    bucket.documents += counts[bin];
    bucket.tokens += counts[bin] * ((edge + bucket.longest) / 2);
  }
  return buckets;
}

nlohmann::ordered_json buckets_json(std::span<const LengthBucket> buckets) {
  uint64_t all = 0;
  for (const LengthBucket& bucket : buckets) all += bucket.tokens;
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const auto& [shortest, longest, documents, tokens] : buckets) {
    list.push_back({{"min", shortest},
                    {"max", longest},
                    {"documents", documents},
                    {"tokens", tokens},
                    {"token_share", share_of(tokens, all)}});
  }
  return list;
}

std::string format_percentile(const Histogram& histogram, uint64_t percent) {
  const uint64_t tokens = histogram.percentile(percent);
  return (tokens >= Histogram::kExactUpTo ? "~" : "") + format_count(tokens);
}

}  // namespace tokenmill
