#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tokenmill {

/// Documents by length. The bins are the same for every dataset, so histograms add up bin by bin:
/// one length a bin up to 65,536, then each a 128th wider than its lower edge.
class Histogram {
 public:
  static constexpr uint64_t kExactUpTo = 65536;

  Histogram() = default;
  /// From the counts of the first bins.
  explicit Histogram(std::span<const uint64_t> counts);

  /// The least length in a bin.
  static uint64_t edge(size_t bin);

  void add(uint64_t length, uint64_t documents = 1);
  /// Adds the documents between consecutive offsets.
  void add_documents(std::span<const uint64_t> offsets);
  Histogram& operator+=(const Histogram& other);

  /// Every bin, for summing across ranks.
  std::span<uint64_t> all_counts();

  /// The bins up to the last that is not empty.
  [[nodiscard]] std::span<const uint64_t> counts() const;

  /// The least length that `percent` of the documents do not exceed. Above kExactUpTo it is the
  /// top of a bin, and so up to 0.8% high. There must be a document.
  [[nodiscard]] uint64_t percentile(uint64_t percent) const;

 private:
  std::vector<uint64_t> counts_;
};

}  // namespace tokenmill
