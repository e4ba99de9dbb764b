#include "tokenizer/model/unigram.hpp"

#include <utility>

#include "core/error.hpp"
#include "tokenizer/model/lattice.hpp"

namespace tokenmill {
namespace {

class WordUnigram final : public WordModel {
 public:
  WordUnigram(const Vocabulary& vocabulary, std::vector<double> scores,
              std::optional<TokenId> unknown, bool byte_fallback)
      : vocabulary_(vocabulary),
        pieces_(vocabulary.trie()),
        scores_(std::move(scores)),
        unknown_(unknown),
        no_piece_(vocabulary.size()) {
    if (vocabulary.longest() > Lattice<double>::kMaxPieceBytes) {
      throw Error("a Unigram token of over 1,024 bytes is not implemented");
    }
    scores_.push_back(*std::min_element(scores_.begin(), scores_.end()) - 10);
    for (size_t byte = 0; byte < 256 && byte_fallback; ++byte) {
      fallback_[byte] = vocabulary.find_byte(static_cast<char>(byte));
    }
  }

  bool encode(std::string_view word, Workspace& work, IdList& ids) const override {
    Lattice<double> lattice(word.size(), 0, work.spare);
    for (size_t at = 0; at < word.size(); at += character_length(word[at])) {
      const double so_far = lattice.score(at);
      for_each_first_piece(pieces_, no_piece_, word.substr(at), [&](size_t length, TokenId id) {
        lattice.offer(at, length, id, scores_[id] + so_far);
      });
    }
    size_t done = 0;
    lattice.follow([&](size_t at, size_t length, TokenId id) {
      if (id == no_piece_ || id == unknown_) return;
      write_unknown(word.substr(done, at - done), ids);
      ids.push(id);
      done = at + length;
    });
    write_unknown(word.substr(done), ids);
    return true;
  }

 private:
  // The reference fuses a run of unknowns and then looks the run up in the vocabulary.
  void write_unknown(std::string_view run, IdList& ids) const {
    if (run.empty()) return;
    if (!unknown_) {
      throw Error("the tokenizer has no token for \"{}\" and no unk_id; give it one",
                  run.substr(0, character_length(run[0])));
    }
    if (const auto id = vocabulary_.find(run)) return ids.push(*id);
    const auto id_of = [&](char byte) { return fallback_[static_cast<unsigned char>(byte)]; };
    if (!std::all_of(run.begin(), run.end(), id_of)) return ids.push(*unknown_);
    for (const char byte : run) ids.push(*id_of(byte));
  }

  const Vocabulary& vocabulary_;
  Trie pieces_;
  std::vector<double> scores_;
  std::optional<TokenId> unknown_;
  TokenId no_piece_;
  std::array<std::optional<TokenId>, 256> fallback_;
};

}  // namespace

WordModelPtr make_unigram(const Vocabulary& vocabulary, std::vector<double> scores,
                          std::optional<TokenId> unknown, bool byte_fallback) {
  return std::make_unique<WordUnigram>(vocabulary, std::move(scores), unknown, byte_fallback);
}

}  // namespace tokenmill
