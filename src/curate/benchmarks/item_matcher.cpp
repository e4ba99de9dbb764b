#include "curate/benchmarks/item_matcher.hpp"

#include <algorithm>
#include <utility>

namespace tokenmill {

ItemMatcher::ItemMatcher(const ItemIndex& index, size_t ngram_words)
    : index_(index),
      n_(narrow<uint32_t>(ngram_words)),
      filter_(index.postings.size() / 3 + 1024),
      starts_(filter_.size() + 1),
      is_hit_(narrow<uint32_t>(index.postings.size())) {
  for (const ItemIndex::Posting& posting : index.postings) {
    filter_[filter_place(posting.ngram)] |= filter_bits(posting.ngram);
    ++starts_[filter_place(posting.ngram) + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  hits_.reserve(index.postings.size());
}

void ItemMatcher::look_up(uint64_t ngram, uint64_t word) {
  const size_t place = filter_place(ngram);
  const auto near =
      std::span(index_.postings).subspan(starts_[place], starts_[place + 1] - starts_[place]);
  for (auto posting = std::ranges::lower_bound(near, ngram, {}, &ItemIndex::Posting::ngram);
       posting != near.end() && posting->ngram == ngram; ++posting) {
    const auto number = static_cast<uint32_t>(&*posting - index_.postings.data());
    if (is_hit_[number]) return;  // The document had this n-gram before.
    is_hit_[number] = true;
    hits_.push_back({number, static_cast<uint32_t>(std::min<uint64_t>(word, UINT32_MAX - n_))});
  }
}

void ItemMatcher::add(std::span<const uint64_t> ngrams) {
  for (size_t i = 0; i < ngrams.size(); ++i) {
    const uint64_t bits = filter_bits(ngrams[i]);
    if ((filter_[filter_place(ngrams[i])] & bits) == bits) [[unlikely]]
      look_up(ngrams[i], word_ + i);
  }
  word_ += ngrams.size();
}

void ItemMatcher::finish(const std::function<void(uint32_t passage, WordSpan)>& visit) {
  const auto& postings = index_.postings;
  std::ranges::sort(hits_, {}, [&](const Hit& hit) {
    return std::pair(postings[hit.posting].passage, postings[hit.posting].word);
  });
  for (auto hit = hits_.begin(); hit != hits_.end();) {
    const uint32_t passage = postings[hit->posting].passage;
    WordSpan span{UINT32_MAX, 0};
    uint64_t matched = 0;
    for (uint32_t covered = 0; hit != hits_.end() && postings[hit->posting].passage == passage;
         ++hit) {
      const uint32_t word = postings[hit->posting].word;
      matched += word + n_ - std::max(word, covered);
      covered = word + n_;
      span = {std::min(span.begin, hit->word), std::max(span.end, hit->word + n_)};
      is_hit_[hit->posting] = false;
    }
    if (matched >= index_.passages[passage].needed_words) visit(passage, span);
  }
  hits_.clear();
  word_ = 0;
}

}  // namespace tokenmill
