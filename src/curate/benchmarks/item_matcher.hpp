#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "curate/benchmarks/item_index.hpp"
#include "curate/verdicts.hpp"

namespace tokenmill {

/// Finds the items of an index in documents, one document after another.
class ItemMatcher {
 public:
  /// `index` must outlive this.
  ItemMatcher(const ItemIndex& index, size_t ngram_words);

  /// The document's next n-grams.
  void add(std::span<const uint64_t> ngrams);

  /// Ends the document, and calls `visit` for each passage that it contains, in order.
  void finish(const std::function<void(uint32_t passage, WordSpan)>& visit);

 private:
  /// The first place at which the document has a posting's n-gram.
  struct Hit {
    uint32_t posting = 0;
    uint32_t word = 0;
  };

  static uint64_t filter_bits(uint64_t ngram) {
    return uint64_t{1} << (ngram & 63U) | uint64_t{1} << (ngram >> 6U & 63U) |
           uint64_t{1} << (ngram >> 12U & 63U);
  }
  [[nodiscard]] size_t filter_place(uint64_t ngram) const {
    return (ngram >> 32U) * filter_.size() >> 32U;
  }
  void look_up(uint64_t ngram, uint64_t word);

  const ItemIndex& index_;
  uint32_t n_;
  /// A Bloom filter, whose bits for one n-gram lie in one word. Nearly all n-grams end here.
  std::vector<uint64_t> filter_;
  /// Where the postings of each filter word start.
  std::vector<uint32_t> starts_;
  std::vector<bool> is_hit_;
  std::vector<Hit> hits_;
  uint64_t word_ = 0;
};

}  // namespace tokenmill
