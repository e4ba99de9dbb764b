#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "core/token_sink.hpp"
#include "core/utf8.hpp"
#include "tokenizer/engine/scratch.hpp"
#include "tokenizer/trie.hpp"

namespace tokenmill {

/// Calls `visit(length, id)` for each piece that `text` starts with, and then for `unknown` unless
/// its first character is a piece.
template <class Visit>
void for_each_first_piece(const Trie& pieces, TokenId unknown, std::string_view text, Visit visit) {
  const size_t single = character_length(text[0]);
  bool is_known = false;
  pieces.for_each_prefix(text, [&](size_t length, TokenId id) {
    is_known = is_known || length == single;
    visit(length, id);
  });
  if (!is_known) visit(single, unknown);
}

/// The Viterbi lattice of a unigram model: the best path so far to each byte of a word. It needs
/// only four bytes per position, because scores are kept in a ring buffer that spans the longest
/// piece.
template <class Score>
class Lattice {
 public:
  static constexpr size_t kMaxPieceBytes = 1024;

  // NOLINTNEXTLINE(*-member-init): a score is written before it is read.
  Lattice(size_t size, Score start, Scratch& scratch) {
    scratch.clear();
    steps_ = {scratch.reserve<uint32_t>(size + 1), size + 1};
    std::fill(steps_.begin(), steps_.end(), 0);
    scores_[0] = start;
  }

  Score& score(size_t at) { return scores_[at % scores_.size()]; }

  /// On a tie the earlier candidate wins. `total` may be more precise than Score.
  void offer(size_t from, size_t length, TokenId id, double total) {
    const size_t to = from + length;
    if (steps_[to] != 0 && !(total > score(to))) return;
    score(to) = static_cast<Score>(total);
    steps_[to] = id << kLengthBits | static_cast<uint32_t>(length);
  }

  /// Subtracts the score at `at` from that position and from all later ones.
  void rebase(size_t at) {
    const Score offset = std::exchange(score(at), 0);
    for (size_t to = at + 1; to < std::min(steps_.size(), at + kMaxPieceBytes + 1); ++to) {
      if (steps_[to] != 0) score(to) -= offset;
    }
  }

  /// Calls `visit(offset, length, id)` along the best path. Destroys the lattice's contents.
  template <class Visit>
  void follow(Visit visit) {
    // Reverses the back pointers in place, so that the path can be read forwards.
    size_t at = steps_.size() - 1;
    for (uint32_t step = steps_[at]; at > 0;) {
      at -= length_in(step);
      std::swap(step, steps_[at]);
    }
    for (; at + 1 < steps_.size(); at += length_in(steps_[at])) {
      visit(at, length_in(steps_[at]), steps_[at] >> kLengthBits);
    }
  }

 private:
  static constexpr unsigned kLengthBits = 11;
  static size_t length_in(uint32_t step) { return step & ((1U << kLengthBits) - 1); }

  std::span<uint32_t> steps_;
  std::array<Score, 2 * kMaxPieceBytes> scores_;
};

}  // namespace tokenmill
