// The library searches a whole text at once, and keeps the score from its start in a float. As that
// grows, rounding decides between close paths, so the same word can come out in two ways.
//
// Every path passes through a cut. So a chunk can be searched alone if the search starts from the
// score so far. And it can be cached if its best path leads all others by more than rounding can
// make up: each of its n characters adds at most half a unit in the last place to the error of
// either path, and under 2^17 that unit is at most 1/128.

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "tokenizer/model/lattice.hpp"
#include "tokenizer/sentencepiece/models.hpp"

namespace tokenmill {
namespace {

constexpr size_t kLongestCached = 255;

// How far the best path leads the second, in exact enough arithmetic.
class Lead {
 public:
  // NOLINTNEXTLINE(*-member-init): only so many are used.
  explicit Lead(size_t size) {
    std::fill_n(best_.begin(), size + 1, Best{-HUGE_VAL, -HUGE_VAL});
    best_[0].first = 0;
  }

  void offer(size_t from, size_t length, double score) {
    Best& end = best_[from + length];
    const double total = best_[from].first + score;
    end.second = std::max({end.second, best_[from].second + score, std::min(end.first, total)});
    end.first = std::max(end.first, total);
  }

  [[nodiscard]] double at(size_t end) const { return best_[end].first - best_[end].second; }

 private:
  struct Best {
    double first;
    double second;
  };
  std::array<Best, kLongestCached + 1> best_;
};

class RunningUnigram final : public WordModel {
 public:
  RunningUnigram(const SentencePieceModel& model, SpelledPieces pieces, UnigramScoring scoring)
      : pieces_(std::move(pieces)), is_old_(scoring == UnigramScoring::until_0_2_1) {
    std::vector<Trie::Entry> entries;
    for (TokenId id = 0; id < pieces_.texts.size(); ++id) {
      if (!pieces_.texts[id].empty()) entries.push_back({pieces_.texts[id], id});
    }
    trie_ = Trie(std::move(entries));
    pieces_.texts = {};
    find_scores(model);
  }

  [[nodiscard]] const RunningScore* running_score() const override { return &running_; }

  bool encode(std::string_view word, Workspace& work, IdList& ids) const override {
    const bool may_last = std::abs(work.score) <= running_.limit && word.size() <= kLongestCached;
    Lead lead(may_last ? word.size() : 0);
    double characters = 0;
    Lattice<float> lattice(word.size(), work.score, work.spare);
    for (size_t at = 0; at < word.size(); at += character_length(word[at])) {
      if (!is_old_ && std::abs(lattice.score(at)) > kRebasedAt) lattice.rebase(at);
      ++characters;
      const float so_far = lattice.score(at);
      for_each_first_piece(trie_, pieces_.unknown, word.substr(at), [&](size_t length, TokenId id) {
        const double total = running_.of_id[id] + so_far;
        const bool is_rounded = !is_old_ || id == pieces_.unknown;
        lattice.offer(at, length, id, is_rounded ? static_cast<float>(total) : total);
        if (may_last) lead.offer(at, length, running_.of_id[id]);
      });
    }
    work.score = lattice.score(word.size());
    lattice.follow([&](size_t at, size_t length, TokenId id) {
      if (id != pieces_.unknown) return ids.push(id);
      pieces_.write_unknown(word.substr(at, length), ids);
    });
    return may_last && lead.at(word.size()) > (characters + 1) / 128;
  }

 private:
  static constexpr float kRebasedAt = 100'000;

  void find_scores(const SentencePieceModel& model) {
    using enum SentencePieceModel::Type;
    float lowest = FLT_MAX;
    float highest = FLT_MIN;  // As in the library, so it is above zero.
    for (const auto& piece : model.pieces) {
      if (piece.type == normal) lowest = std::min(lowest, piece.score);
      if (piece.type == normal) highest = std::max(highest, piece.score);
    }
    std::vector<double>& scores = running_.of_id;
    for (const auto& piece : model.pieces) {
      const auto length = static_cast<float>(piece.text.size());
      const double own = is_old_ ? length * highest - 0.1 : static_cast<float>(0.1 * (length - 1));
      scores.push_back(piece.type == user_defined ? own : piece.score);
    }
    // A character that falls back to bytes is scored once, at its first.
    scores[pieces_.unknown] = lowest - 10;
    for (size_t byte = 0; byte < pieces_.of_byte.size(); ++byte) {
      scores[pieces_.of_byte[byte]] =
          is_continuation(static_cast<char>(byte)) ? 0 : scores[pieces_.unknown];
    }
    double largest = 0;
    for (const double score : scores) largest = std::max(largest, std::abs(score));
    running_.limit =
        static_cast<float>(std::max(-1.0, kRebasedAt - (kLongestCached + 1) * largest));
  }

  SpelledPieces pieces_;
  bool is_old_;
  Trie trie_;
  RunningScore running_;
};

}  // namespace

WordModelPtr make_running_unigram(const SentencePieceModel& model, SpelledPieces pieces,
                                  UnigramScoring scoring) {
  return std::make_unique<RunningUnigram>(model, std::move(pieces), scoring);
}

}  // namespace tokenmill
