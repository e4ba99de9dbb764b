#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "tokenizer/model/merge_table.hpp"

namespace tokenmill {

/// Runs BPE on many short words in lockstep, one merge for each word and round.
///
/// Within a word each merge depends on the lookup before it, so interleaving words hides memory
/// latency. And the words lie in one array, with an edge between them:
///
///     | c a t | d o g s | a n |
///
/// Each step is then one long loop. A loop for each word would end in a mispredicted branch, which
/// costs as much as two lookups.
class MergeBatch {
 public:
  static constexpr size_t kMaxWord = 64;
  /// How many symbols may be read past the end of a word, in `add` and in a result.
  static constexpr size_t kPadding = 16;

  /// For that many symbols and edges, under 65,536.
  explicit MergeBatch(size_t capacity);

  [[nodiscard]] bool has_room(size_t count) const { return size_ + count < capacity_; }

  /// Adds a word that is not empty, and returns a number under 2^23 for `result`.
  uint32_t add(std::span<const Symbol> word) {
    const Word placed{static_cast<uint16_t>(size_), static_cast<uint16_t>(word.size())};
    (word.size() <= kNarrow ? narrow_ : wide_).push_back(placed);
    for (size_t at = 0; at < word.size(); at += kPadding)
      std::memcpy(&symbols_[size_ + at], word.data() + at, kPadding * sizeof(Symbol));
    size_ += word.size() + 1;
    symbols_[size_ - 1] = MergeTable::kEdge;
    return uint32_t{placed.start} << kLengthBits | placed.length;
  }

  /// Merges all words added since `clear`.
  void merge(const MergeTable& table);

  [[nodiscard]] std::span<const Symbol> result(uint32_t word) const {
    const uint32_t start = word >> kLengthBits;
    return {&symbols_[places_[start]], &symbols_[places_[start + word % (1U << kLengthBits)]]};
  }

  void clear() {
    size_ = 1;
    symbols_[0] = MergeTable::kEdge;
    narrow_.clear();
    wide_.clear();
  }

 private:
  static constexpr size_t kNarrow = 16;
  static constexpr unsigned kLengthBits = 7;

  struct Word {
    uint16_t start;
    uint16_t length;
  };

  /// The symbols that are left form a doubly linked list.
  struct Link {
    Symbol result;  // Of the merge with the next.
    uint16_t previous;
    uint16_t next;
  };

  /// A pair whose slot is being prefetched.
  struct Pending {
    MergeTable::Lookup lookup;
    size_t left;
  };

  /// A pair of initial symbols that was looked up before.
  struct Known {
    uint64_t pair = UINT64_MAX;
    uint32_t order = 0;
    Symbol result = 0;
  };
  static constexpr unsigned kKnownBits = 13;

  void look_up_all(const MergeTable& table);
  template <size_t Width>
  size_t choose_merges(std::vector<Word>& words, size_t chosen);
  void apply_merges(const MergeTable& table, size_t count);
  void close_gaps();

  size_t capacity_;
  size_t size_ = 1;
  std::vector<Symbol> symbols_;  // One that is merged into its left neighbour becomes an edge.
  std::vector<uint32_t> orders_;
  std::vector<Link> links_;
  std::vector<uint16_t> places_;  // After `close_gaps`: how many symbols are left before each.

  // The words that may still merge, and the merge that each makes in this round.
  std::vector<Word> narrow_;
  std::vector<Word> wide_;
  std::vector<uint16_t> chosen_;
  std::vector<Pending> pending_;

  std::vector<Known> known_;
  uint64_t known_table_ = 0;
};

}  // namespace tokenmill
