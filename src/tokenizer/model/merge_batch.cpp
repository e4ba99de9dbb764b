#include "tokenizer/model/merge_batch.hpp"

#include <array>
#include <bit>
#include <utility>

namespace tokenmill {
namespace {

// A merge's order is its rank and then its place in the word, so the minimum is the lowest-ranked,
// leftmost merge. Every CPU has a vector minimum for floats, but not for integers. The offset makes
// each order the bit pattern of a normal float, and such floats compare like their bit patterns.
using Floats [[gnu::vector_size(16)]] = float;
using Orders [[gnu::vector_size(16)]] = uint32_t;

constexpr uint32_t order_of(uint32_t rank) {
  return rank * uint32_t{MergeBatch::kMaxWord} + (1U << 23U);
}

constexpr uint32_t kNoMerge = order_of(MergeTable::kNever);

// What is added to the orders of a word of each length: their places, and past its end enough to
// rule out the merges of the next word.
template <size_t Width>
constexpr auto kPlaces = [] {
  std::array<std::array<uint32_t, Width>, Width + 1> rows{};
  for (uint32_t length = 0; length <= Width; ++length) {
    for (uint32_t at = 0; at < Width; ++at) rows[length][at] = at < length ? at : kNoMerge;
  }
  return rows;
}();

Floats vector_min(Floats a, Floats b) { return a < b ? a : b; }

template <size_t Count>
Floats min_of(const uint32_t* orders, const uint32_t* places) {
  if constexpr (Count == 4) {
    std::array<Orders, 2> four{};
    std::memcpy(four.data(), orders, sizeof(Orders));
    std::memcpy(&four[1], places, sizeof(Orders));
    return std::bit_cast<Floats>(four[0] + four[1]);
  } else {
    return vector_min(min_of<Count / 2>(orders, places),
                      min_of<Count / 2>(orders + Count / 2, places + Count / 2));
  }
}

template <size_t Width>
uint32_t best_order(const uint32_t* orders, size_t length) {
  Floats least = min_of<Width>(orders, kPlaces<Width>[length].data());
  least = vector_min(least, Floats{least[2], least[3], least[0], least[1]});
  least = vector_min(least, Floats{least[1], least[0], least[3], least[2]});
  return std::bit_cast<Orders>(least)[0];
}

}  // namespace

MergeBatch::MergeBatch(size_t capacity)
    : capacity_(capacity),
      symbols_(capacity + kPadding, MergeTable::kEdge),
      orders_(capacity + kMaxWord),
      links_(capacity),
      places_(capacity),
      chosen_(capacity / 2),
      pending_(capacity) {}

// Appends each word's best merge to `chosen_`, and lets go of the words that have none.
template <size_t Width>
size_t MergeBatch::choose_merges(std::vector<Word>& words, size_t chosen) {
  size_t active = 0;
  for (const Word word : words) {
    const uint32_t best = best_order<Width>(&orders_[word.start], word.length);
    words[active] = word;
    chosen_[chosen + active] = static_cast<uint16_t>(word.start + best % kMaxWord);
    active += best < kNoMerge ? 1 : 0;
  }
  words.resize(active);
  return chosen + active;
}

// Two words share the edge between them. Its own links are written, and never read.
void MergeBatch::apply_merges(const MergeTable& table, size_t count) {
  Pending* pending = pending_.data();
  const auto look_up = [&](size_t left, Symbol first, Symbol second) {
    *pending = {table.start_lookup(first, second), left};
    __builtin_prefetch(pending++->lookup.slot);
  };
  for (const size_t left : std::span(chosen_).first(count)) {
    const auto [joined, before, right] = links_[left];
    const uint16_t after = links_[right].next;
    look_up(before, symbols_[before], joined);
    look_up(left, joined, symbols_[after]);
    symbols_[left] = joined;
    symbols_[right] = MergeTable::kEdge;
    orders_[right] = kNoMerge;
    links_[left].next = after;
    links_[after].previous = static_cast<uint16_t>(left);
  }
  for (const auto& [lookup, left] : std::span(pending_.data(), pending)) {
    const MergeTable::Found found = lookup.finish();
    orders_[left] = order_of(found.rank);
    links_[left].result = found.result;
  }
}

void MergeBatch::close_gaps() {
  size_t kept = 0;
  for (size_t at = 1; at < size_; ++at) {
    const Symbol symbol = symbols_[at];
    places_[at] = static_cast<uint16_t>(kept);
    symbols_[kept] = symbol;
    kept += symbol != MergeTable::kEdge ? 1 : 0;
  }
}

// Text has few pairs of initial symbols. A direct-mapped cache finds one with a single load, where
// the table takes two that wait for each other.
void MergeBatch::look_up_all(const MergeTable& table) {
  if (std::exchange(known_table_, table.identity()) != table.identity())
    known_.assign(size_t{1} << kKnownBits, {});
  for (size_t at = 1; at + 1 < size_; ++at) {
    uint64_t pair = 0;
    std::memcpy(&pair, &symbols_[at], sizeof(pair));
    Known& known = known_[pair * 0x9E3779B97F4A7C15U >> (64 - kKnownBits)];
    if (known.pair != pair) [[unlikely]] {
      const MergeTable::Found found = table.find(symbols_[at], symbols_[at + 1]);
      known = {pair, order_of(found.rank), found.result};
    }
    orders_[at] = known.order;
    links_[at] = {known.result, static_cast<uint16_t>(at - 1), static_cast<uint16_t>(at + 1)};
  }
}

void MergeBatch::merge(const MergeTable& table) {
  look_up_all(table);
  while (const size_t count = choose_merges<kMaxWord>(wide_, choose_merges<kNarrow>(narrow_, 0)))
    apply_merges(table, count);
  close_gaps();
}

}  // namespace tokenmill
