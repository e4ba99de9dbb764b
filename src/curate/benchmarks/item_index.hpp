#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "curate/benchmarks/item_reader.hpp"

namespace tokenmill {

/// The n-grams of as many items as fit in memory. It is flat arrays, so that it travels between
/// ranks as it is.
struct ItemIndex {
  /// What an index and its ItemMatcher take for each word of the items.
  static constexpr uint64_t kBytesPerWord = 40;

  struct Posting {
    uint64_t ngram = 0;
    uint32_t passage = 0;
    /// Where the n-gram starts in the passage.
    uint32_t word = 0;
  };
  struct Passage {
    uint64_t item = 0;
    /// A document contains the item if the n-grams that they share cover so many of its words.
    uint64_t needed_words = 0;
  };

  /// Sorted by n-gram, once all blocks are added.
  std::vector<Posting> postings;
  std::vector<Passage> passages;
};

/// Adds blocks to indexes, without the n-grams that many items share. Those are an instruction or
/// a stock phrase, and a document that has them does not have an item.
class ItemIndexer {
 public:
  explicit ItemIndexer(BenchmarkRule rule) : rule_(rule), n_(ngram_words(rule)) {}

  /// Blocks must come in order.
  void add(const ItemBlock& block, ItemIndex& index);

 private:
  void find_common(const ItemBlock& block, std::span<const uint64_t> ngrams);

  BenchmarkRule rule_;
  size_t n_;
  size_t min_common_ = 0;
  // The n-grams of the last block that several passages have, and that many have. Both are sorted.
  std::vector<uint64_t> shared_;
  std::vector<uint64_t> common_;
};

}  // namespace tokenmill
