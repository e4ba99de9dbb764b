#include "model/merger.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <utility>

#include "tokenmill/core/error.hpp"

namespace tokenmill {
namespace {

// Joins nothing, and so spares the tests for the two ends of a word.
constexpr Symbol kEdge = (1U << MergeTable::kSymbolBits) - 2;

}  // namespace

// For a short word, finding the best pair by looking at all is faster than keeping a heap. Symbols
// stay where they are, at 1 to `count`, and each pair is one number, rank then place, so that the
// least is the best and leftmost.
size_t Merger::merge_by_scanning(const MergeTable& table, std::span<Symbol> symbols) {
  constexpr unsigned kPlaceBits = 8;
  constexpr uint32_t kNone = MergeTable::kNever << kPlaceBits;
  const size_t count = symbols.size();
  if (count < 2) return count;
  // NOLINTBEGIN(*-member-init): only the first `count` + 2 are read, and clearing costs a merge.
  std::array<Symbol, kMostScanned + 2> at;
  std::array<uint32_t, kMostScanned + 2> order;
  std::array<Symbol, kMostScanned + 2> result;
  std::array<uint8_t, kMostScanned + 2> previous;
  std::array<uint8_t, kMostScanned + 2> next;
  // NOLINTEND(*-member-init)
  const auto look_up = [&](size_t left, Symbol a, Symbol b) {
    const MergeTable::Found found = table.find(a, b);
    order[left] = found.rank << kPlaceBits | static_cast<uint32_t>(left);
    result[left] = found.result;
  };

  at[0] = at[count + 1] = kEdge;
  uint32_t best = kNone;
  for (size_t i = 1; i <= count; ++i) {
    at[i] = symbols[i - 1];
    previous[i] = static_cast<uint8_t>(i - 1);
    next[i] = static_cast<uint8_t>(i + 1);
    if (i == count) break;
    look_up(i, symbols[i - 1], symbols[i]);
    best = std::min(best, order[i]);
  }

  while (best < kNone) {
    const size_t left = best & ((1U << kPlaceBits) - 1);
    const size_t right = next[left];
    const size_t before = previous[left];
    const size_t after = next[right];
    const Symbol joined = result[left];
    at[left] = joined;
    next[left] = static_cast<uint8_t>(after);
    previous[after] = static_cast<uint8_t>(left);
    // The old pairs are scanned before the two new ones are stored, so that the scan does not
    // wait for their look-ups.
    order[before] = order[left] = order[right] = kNone;
    best = kNone;
    for (size_t i = 1; i < count; ++i) best = std::min(best, order[i]);
    look_up(before, at[before], joined);
    look_up(left, joined, at[after]);
    best = std::min({best, order[before], order[left]});
  }

  size_t kept = 0;
  for (size_t i = 1; i <= count; i = next[i]) symbols[kept++] = at[i];
  return kept;
}

// O(n log n). A pair that a merge has changed stays in the heap and is passed over when it comes
// up.
size_t Merger::merge_by_heap(const MergeTable& table, std::span<Symbol> symbols) {
  const auto count = static_cast<uint32_t>(symbols.size());
  const auto look_up = [&](uint32_t left) {
    Link& link = links_[left];
    link.merge = table.find(symbols[left], link.next < count ? symbols[link.next] : kEdge);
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

// A row of symbols is what merging gives if and only if each two neighbours, merged on their own,
// come out as those two. So two results can be spliced at a symbol that both have. The next stretch
// starts with the first symbol left out here, and must come out with the same.
std::span<const Symbol> Merger::merge_stretch(const MergeTable& table, bool word_ends) {
  merged_.assign(symbols_.data(), symbols_.data() + count_);
  size_t kept = merge_by_heap(table, merged_);
  bool fits = !seam_ || *std::exchange(seam_, std::nullopt) == merged_.front();
  if (!word_ends) {
    uint32_t start = 0;
    for (kept = 0; links_[start].next + kOverlap <= count_; ++kept) start = links_[start].next;
    fits = fits && kept > 0;
    seam_ = merged_[kept];
    std::copy(symbols_.begin() + start, symbols_.end(), symbols_.begin());
    count_ -= start;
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
