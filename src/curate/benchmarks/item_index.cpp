#include "curate/benchmarks/item_index.hpp"

#include <algorithm>
#include <utility>

#include "core/hash.hpp"
#include "curate/words/ngram_stream.hpp"

namespace tokenmill {
namespace {

// An n-gram is common if so many different passages of a block have it.
constexpr size_t kCommonPassages = 4;

// Eight words are often a stock phrase, and would be over half of a short item.
constexpr uint64_t kMinMatchedWords = 13;

}  // namespace

// What was common in the block before stays so, since a file's last block may have few items.
void ItemIndexer::find_common(const ItemBlock& block, std::span<const uint64_t> ngrams) {
  std::vector<std::pair<uint64_t, uint64_t>> uses;  // An n-gram, and the hash of its passage.
  uses.reserve(ngrams.size());
  for (const auto& [item, first, words] : block.passages) {
    const uint64_t passage = hash_bytes(bytes_of(std::span(block.words).subspan(first, words)));
    for (const uint64_t ngram : ngrams.subspan(first, words - n_ + 1))
      uses.emplace_back(ngram, passage);
  }
  std::ranges::sort(uses);
  uses.erase(std::unique(uses.begin(), uses.end()), uses.end());
  if (block.starts_file) common_.clear();
  std::vector<uint64_t> common;
  for (size_t begin = 0, end = 0; begin < uses.size(); begin = end) {
    const uint64_t ngram = uses[begin].first;
    while (end < uses.size() && uses[end].first == ngram) ++end;
    if (end - begin >= kCommonPassages || std::ranges::binary_search(common_, ngram))
      common.push_back(ngram);
  }
  common_ = std::move(common);
}

void ItemIndexer::add(const ItemBlock& block, ItemIndex& index) {
  std::vector<uint64_t> ngrams(block.words.size());
  hash_ngrams(block.words, n_, ngrams.data());
  find_common(block, ngrams);
  for (const auto& [item, first, words] : block.passages) {
    const auto own = std::span(ngrams).subspan(first, words - n_ + 1);
    const auto is_rare = [&](size_t word) {
      return !std::ranges::binary_search(common_, own[word]);
    };
    uint64_t rare_words = 0;
    for (size_t word = 0, covered = 0; word < own.size(); ++word) {
      if (!is_rare(word)) continue;
      rare_words += word + n_ - std::max(word, covered);
      covered = word + n_;
    }
    // A passage with too little of its own is matched whole.
    const bool is_whole = rare_words < kMinMatchedWords;
    const uint64_t share = rule_ == BenchmarkRule::half ? rare_words / 2 + 1 : 0;
    const auto passage = narrow<uint32_t>(index.passages.size());
    index.passages.push_back({item, is_whole ? words : std::max(share, kMinMatchedWords)});
    for (uint32_t word = 0; word < own.size(); ++word) {
      if (is_whole || is_rare(word)) index.postings.push_back({own[word], passage, word});
    }
  }
}

}  // namespace tokenmill
