#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/position.hpp"
#include "dataset/array.hpp"
#include "dataset/histogram.hpp"

namespace tokenmill {

class ShardReader;

/// How long conversations were before --max-length cut or dropped them. Empty for plain text.
class UncutLengths {
 public:
  static constexpr size_t kMaxLongest = 10;

  struct Longest {
    uint64_t tokens = 0;
    Position origin;
  };

  /// The lengths of one record's documents.
  void add(std::span<const uint64_t> lengths, Position origin);
  void add(const UncutLengths& other);
  void add(const ShardReader& shard);
  void add_longest(std::span<const Longest> candidates);

  /// Views of this object, to be stored with a shard.
  std::vector<Array> arrays();

  Histogram& histogram() { return histogram_; }
  /// The longest first, and of equals the earliest.
  [[nodiscard]] const std::vector<Longest>& longest() const { return longest_; }

 private:
  struct Bin {
    uint64_t min_length = 0;
    uint64_t documents = 0;
  };

  Histogram histogram_;
  std::vector<Longest> longest_;
  std::vector<Bin> bins_;
};

}  // namespace tokenmill
