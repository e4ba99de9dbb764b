#include "tokenizer/model/merger.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/error.hpp"

namespace tokenmill {

void Merger::begin_batch() {
  batch_.clear();
  waiting_for_ = nullptr;
  is_batching_ = true;
}

void Merger::finish_batch() {
  is_batching_ = false;
  if (waiting_for_ != nullptr) batch_.merge(*waiting_for_);
}

std::span<const Symbol> Merger::merge_rest(const MergeTable& table, size_t count, bool may_defer) {
  if (count > MergeBatch::kMaxWord) return merge_segment(table, count, true);
  const std::span<Symbol> symbols(symbols_.data(), count);
  if (count < 2) return symbols;
  if (may_defer && may_join_batch(count)) return defer(table, count);
  at_once_.clear();
  const uint32_t word = at_once_.add(symbols);
  at_once_.merge(table);
  return at_once_.result(word);
}

// O(n log n), with lazy deletion: a stale pair stays in the heap and is skipped when popped.
size_t Merger::merge_by_heap(const MergeTable& table, std::span<Symbol> symbols) {
  const auto count = static_cast<uint32_t>(symbols.size());
  const auto look_up = [&](uint32_t left) {
    Link& link = links_[left];
    link.merge =
        table.find(symbols[left], link.next < count ? symbols[link.next] : MergeTable::kEdge);
    if (link.merge.rank == MergeTable::kNever) return;
    heap_.push_back(uint64_t{link.merge.rank} << 32U | left);
    std::push_heap(heap_.begin(), heap_.end(), std::greater<>());
  };

  links_.resize(count);
  for (uint32_t i = 0; i < count; ++i) {
    links_[i] = {i - 1, i + 1, {}};
    look_up(i);
  }
  while (!heap_.empty()) {
    std::pop_heap(heap_.begin(), heap_.end(), std::greater<>());
    const auto left = static_cast<uint32_t>(heap_.back());
    const auto rank = static_cast<uint32_t>(heap_.back() >> 32U);
    heap_.pop_back();
    Link& link = links_[left];
    if (link.merge.rank != rank) continue;
    symbols[left] = link.merge.result;
    links_[link.next].merge.rank = MergeTable::kNever;
    link.next = links_[link.next].next;
    if (link.next < count) links_[link.next].previous = left;
    if (left > 0) look_up(link.previous);
    look_up(left);
  }

  size_t kept = 0;
  for (uint32_t i = 0; i < count; i = links_[i].next) symbols[kept++] = symbols[i];
  return kept;
}

// A sequence of symbols is a valid BPE result if and only if each adjacent pair, when encoded on
// its own, yields that same pair. Two results can therefore be spliced at a symbol that they share.
// The next segment starts at the first symbol not emitted here and must reproduce that symbol.
std::span<const Symbol> Merger::merge_segment(const MergeTable& table, size_t& count,
                                              bool word_ends) {
  merged_.assign(symbols_.data(), symbols_.data() + count);
  size_t kept = merge_by_heap(table, merged_);
  bool fits = !splice_symbol_ || *std::exchange(splice_symbol_, std::nullopt) == merged_.front();
  if (!word_ends) {
    uint32_t start = 0;
    for (kept = 0; links_[start].next + kOverlap <= count; ++kept) start = links_[start].next;
    fits = fits && kept > 0;
    splice_symbol_ = merged_[kept];
    std::copy(symbols_.begin() + start, symbols_.end(), symbols_.begin());
    count -= start;
  }
  if (!fits) {
    throw Error(
        "this tokenizer's merges reach over {} characters back into a word, which cannot be "
        "followed in bounded memory; with a SentencePiece model, use --encoder library",
        kOverlap);
  }
  return std::span(merged_).first(kept);
}

}  // namespace tokenmill
