#include "curate/words/word_scanner.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace tokenmill {
namespace {

constexpr unsigned kStepCacheBits = 17;
constexpr size_t kMaxCachedInnerWords = size_t{256} * 1024;

// std::remove without a branch. Each group is loaded before any of it is stored.
uint64_t* remove_zeros(uint64_t* begin, uint64_t* end) {
  constexpr size_t kGroup = WordScanner::kSlack;
  std::fill_n(end, kGroup, 0);
  uint64_t* out = begin;
  for (const uint64_t* next = begin; next < end; next += kGroup) {
    const std::array<uint64_t, kGroup> group{next[0], next[1], next[2], next[3]};
#pragma GCC unroll 4
    for (const uint64_t word : group) {
      *out = word;
      out += word != 0 ? 1 : 0;
    }
  }
  return out;
}

}  // namespace

WordScanner::WordScanner(const TokenTexts& texts, bool folds_numbers)
    : texts_(texts),
      splitter_(folds_numbers),
      cache_(size_t{1} << kStepCacheBits),
      inner_words_(1 + kSlack) {
  // The last row is for the ids of a damaged shard, whose checksum is only checked at its end.
  steps_.reserve(texts.size() + 1);
  for (uint64_t id = 0; id <= texts.size(); ++id) {
    steps_.push_back(make_step(0, id));
    max_words_per_id_ = std::max(max_words_per_id_, split_.inner.size());
  }
  // A token may also complete one character, which NFKD expands to at most 18.
  max_words_per_id_ += 20;
  uncached_inner_words_ = inner_words_.size();
  inner_words_.reserve(uncached_inner_words_ + kMaxCachedInnerWords + max_words_per_id_);
}

// `inner_words_` always ends with kSlack spare words.
WordScanner::Step WordScanner::make_step(uint32_t state, uint64_t id) {
  splitter_.split(state, texts_[id], split_);
  Step step{split_.scale, split_.head, split_.tail, split_.state, split_.has_break ? 1U : 0U};
  if (split_.inner.empty()) return step;
  inner_words_.resize(inner_words_.size() - kSlack);
  step.inner_and_break += narrow<uint32_t>(2 * inner_words_.size());
  inner_words_.push_back(split_.inner.size());
  inner_words_.insert(inner_words_.end(), split_.inner.begin(), split_.inner.end());
  inner_words_.resize(inner_words_.size() + kSlack);
  return step;
}

[[gnu::noinline]] const WordScanner::Step& WordScanner::fill(CachedStep& slot, uint32_t state,
                                                             uint64_t id) {
  if (inner_words_.size() >= uncached_inner_words_ + kMaxCachedInnerWords) {
    inner_words_.resize(uncached_inner_words_);
    std::ranges::fill(cache_, CachedStep());
  }
  slot = {uint64_t{state} << 32U | id, make_step(state, id)};
  return slot.step;
}

// Whether a token ends a word is as good as random, so that is arithmetic and not a branch: each
// token stores one word, which is zero unless it has ended. Skipping the zeros here would make the
// next store's address wait for this token's row, and on hosts that disable speculative store
// bypass every later load would wait too. The two branches that remain are rare in text with
// spaces and a vocabulary that suits it.
template <class Id>
uint64_t* WordScanner::scan_ids(std::string_view ids, uint64_t* out) {
  const Step* const steps = steps_.data();
  const uint64_t last_id = texts_.size();
  uint64_t open = word_;
  uint32_t state = state_;
  for (size_t at = 0; at < ids.size(); at += sizeof(Id)) {
    Id stored = 0;
    std::memcpy(&stored, ids.data() + at, sizeof(Id));
    const uint64_t id = std::min<uint64_t>(stored, last_id);
    const Step* step = steps + id;
    if (state != 0) [[unlikely]] {
      const uint64_t key = uint64_t{state} << 32U | id;
      CachedStep& slot = cache_[key * 0x9E3779B97F4A7C15 >> (64 - kStepCacheBits)];
      step = slot.key == key ? &slot.step : &fill(slot, state, id);
    }
    const auto [scale, head, tail, next_state, inner_and_break] = *step;
    const uint64_t has_break = inner_and_break & 1U;
    const uint64_t word = open * scale + head;
    *out++ = word & (0 - has_break);
    open = (word & (has_break - 1)) | tail;
    state = next_state;
    if (inner_and_break > 1) {
      const uint64_t* const inner = inner_words_.data() + inner_and_break / 2;
      const uint64_t count = *inner;
      std::memcpy(out, inner + 1, kSlack * sizeof(uint64_t));
      if (count > kSlack) std::copy_n(inner + 1, count, out);
      out += count;
    }
  }
  word_ = open;
  state_ = state;
  return out;
}

uint64_t* WordScanner::scan(std::string_view ids, uint64_t* out) {
  return remove_zeros(
      out, id_bytes() == 2 ? scan_ids<uint16_t>(ids, out) : scan_ids<uint32_t>(ids, out));
}

uint64_t* WordScanner::finish(uint64_t* out) {
  if (word_ != 0) *out++ = word_;
  word_ = 0;
  state_ = 0;
  return out;
}

}  // namespace tokenmill
