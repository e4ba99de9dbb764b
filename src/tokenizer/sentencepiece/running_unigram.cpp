// The library runs one Viterbi search over a whole text and keeps the cumulative score in a float.
// As the score grows, rounding decides between close paths, so a word's ids depend on its position.
//
// Every path passes through every cut, so a chunk can be searched alone if the search starts from
// the cumulative score. A chunk can be cached if its best path wins by more than the rounding
// error: each character adds at most half a ULP to either path, and below 2^17 a ULP is at most
// 1/128.

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "tokenizer/model/lattice.hpp"
#include "tokenizer/sentencepiece/models.hpp"

namespace tokenmill {
namespace {

constexpr size_t kMaxCachedBytes = 255;

// Computes the score margin between the best and second-best path, in double precision.
class Margin {
 public:
  // NOLINTNEXTLINE(*-member-init): only size + 1 entries are used.
  explicit Margin(size_t size) {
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
  std::array<Best, kMaxCachedBytes + 1> best_;
};

class RunningUnigram final : public WordModel {
 public:
  RunningUnigram(const SentencePieceModel& model, PieceTable pieces, UnigramScoring scoring)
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
    const bool may_cache = std::abs(work.score) <= running_.limit && word.size() <= kMaxCachedBytes;
    Margin margin(may_cache ? word.size() : 0);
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
        if (may_cache) margin.offer(at, length, running_.of_id[id]);
      });
    }
    work.score = lattice.score(word.size());
    lattice.follow([&](size_t at, size_t length, TokenId id) {
      if (id != pieces_.unknown) return ids.push(id);
      pieces_.write_unknown(word.substr(at, length), ids);
    });
    return may_cache && margin.at(word.size()) > (characters + 1) / 128;
  }

 private:
  static constexpr float kRebasedAt = 100'000;

  void find_scores(const SentencePieceModel& model) {
    using enum SentencePieceModel::Type;
    float lowest = FLT_MAX;
    float highest = FLT_MIN;  // Positive, as in the library.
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
    // A character that falls back to bytes is scored once, on its first byte.
    scores[pieces_.unknown] = lowest - 10;
    for (size_t byte = 0; byte < pieces_.of_byte.size(); ++byte) {
      scores[pieces_.of_byte[byte]] =
          is_continuation(static_cast<char>(byte)) ? 0 : scores[pieces_.unknown];
    }
    double largest = 0;
    for (const double score : scores) largest = std::max(largest, std::abs(score));
    running_.limit =
        static_cast<float>(std::max(-1.0, kRebasedAt - (kMaxCachedBytes + 1) * largest));
  }

  PieceTable pieces_;
  bool is_old_;
  Trie trie_;
  RunningScore running_;
};

}  // namespace

WordModelPtr make_running_unigram(const SentencePieceModel& model, PieceTable pieces,
                                  UnigramScoring scoring) {
  return std::make_unique<RunningUnigram>(model, std::move(pieces), scoring);
}

}  // namespace tokenmill
