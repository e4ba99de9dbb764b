#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <vector>

#include "dataset/histogram.hpp"

namespace tokenmill {

/// The shares of a dataset that a greatest length would keep.
struct Kept {
  uint64_t cutoff = 0;
  double whole_documents = 0;
  double tokens_if_truncated = 0;
  double tokens_if_dropped = 0;
  /// The histogram's wide bins decide it, so it is not exact.
  bool is_estimate = false;
};

/// For powers of two, up to the first that keeps everything. There must be a document.
std::vector<Kept> kept_at_cutoffs(const Histogram& histogram, uint64_t tokens);

/// The documents of one doubling of length.
struct LengthBucket {
  uint64_t shortest = 0;
  uint64_t longest = 0;
  uint64_t documents = 0;
  /// Above Histogram::kExactUpTo it is within 0.4%.
  uint64_t tokens = 0;
};

/// From the first that has a document to the last.
std::vector<LengthBucket> length_buckets(const Histogram& histogram);

/// A list with `min`, `max`, `documents`, `tokens` and `token_share` for each.
nlohmann::ordered_json buckets_json(std::span<const LengthBucket> buckets);

/// With a "~" if it is the top of a wide bin. There must be a document.
std::string format_percentile(const Histogram& histogram, uint64_t percent);

}  // namespace tokenmill
