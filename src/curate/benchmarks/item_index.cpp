#include "curate/benchmarks/item_index.hpp"

#include <algorithm>
#include <utility>

#include "core/hash.hpp"
#include "curate/words/ngram_stream.hpp"

namespace tokenmill {
namespace {

// An n-gram is shared if so many different passages of a block have it.
constexpr size_t kSharedPassages = 4;
// It is also common if a twentieth of the passages have it, or so many. An instruction is common,
// and the text of a question that has a few variants is not.
constexpr size_t kCommonPassages = 64;
// Eight words are often a stock phrase, and would be over half of a short item.
constexpr uint64_t kMinMatchedWords = 13;

bool has(const std::vector<uint64_t>& sorted, uint64_t ngram) {
  return std::ranges::binary_search(sorted, ngram);
}

// The words of a passage that lie in one of its n-grams which `is_counted`.
template <class Predicate>
uint64_t covered_words(std::span<const uint64_t> ngrams, size_t n, Predicate is_counted) {
  uint64_t words = 0;
  for (size_t word = 0, covered = 0; word < ngrams.size(); ++word) {
    if (!is_counted(ngrams[word])) continue;
    words += word + n - std::max(word, covered);
    covered = word + n;
  }
  return words;
}

}  // namespace

// What was shared or common in the block before stays so, since a file's last block may be short.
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
  if (block.starts_file) {
    shared_.clear();
    common_.clear();
    min_common_ = std::clamp(block.passages.size() / 20, kSharedPassages, kCommonPassages);
  }
  std::vector<uint64_t> shared;
  std::vector<uint64_t> common;
  for (size_t begin = 0, end = 0; begin < uses.size(); begin = end) {
    const uint64_t ngram = uses[begin].first;
    while (end < uses.size() && uses[end].first == ngram) ++end;
    if (end - begin >= kSharedPassages || has(shared_, ngram)) shared.push_back(ngram);
    if (end - begin >= min_common_ || has(common_, ngram)) common.push_back(ngram);
  }
  shared_ = std::move(shared);
  common_ = std::move(common);
}

void ItemIndexer::add(const ItemBlock& block, ItemIndex& index) {
  std::vector<uint64_t> ngrams(block.words.size());
  hash_ngrams(block.words, n_, ngrams.data());
  find_common(block, ngrams);
  for (const auto& [item, first, words] : block.passages) {
    const auto own = std::span(ngrams).subspan(first, words - n_ + 1);
    const uint64_t shared_words =
        covered_words(own, n_, [&](uint64_t ngram) { return has(shared_, ngram); });
    // A variant of other passages has few words of its own, and is known by those that they share.
    const auto& ignored = words - shared_words < kMinMatchedWords ? common_ : shared_;
    const auto is_rare = [&](uint64_t ngram) { return !has(ignored, ngram); };
    const uint64_t rare_words = covered_words(own, n_, is_rare);
    // A passage with too little of its own is matched whole.
    const bool is_whole = rare_words < kMinMatchedWords;
    const uint64_t share = rule_ == BenchmarkRule::half ? rare_words / 2 + 1 : 0;
    const auto passage = narrow<uint32_t>(index.passages.size());
    index.passages.push_back({item, is_whole ? words : std::max(share, kMinMatchedWords)});
    for (uint32_t word = 0; word < own.size(); ++word) {
      if (is_whole || is_rare(own[word])) index.postings.push_back({own[word], passage, word});
    }
  }
}

}  // namespace tokenmill
