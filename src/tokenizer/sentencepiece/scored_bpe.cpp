#include <algorithm>
#include <functional>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "tokenizer/sentencepiece/models.hpp"
#include "tokenizer/vocabulary.hpp"

namespace tokenmill {
namespace {

// SentencePiece has no merge list: two adjacent symbols merge if their concatenation is a piece,
// highest score first. Each way of splitting a piece into two symbols therefore becomes one merge.
class ScoredBpe final : public WordModel {
 public:
  ScoredBpe(const SentencePieceModel& model, PieceTable pieces)
      : pieces_(std::move(pieces)), size_(static_cast<Symbol>(model.pieces.size())) {
    std::iota(basic_plane_.begin(), basic_plane_.end(), size_);
    Vocabulary normal;
    std::vector<Trie::Entry> user_defined;
    for (TokenId id = 0; id < size_; ++id) {
      std::string_view text = pieces_.texts[id];
      if (text.empty()) continue;
      if (model.pieces[id].type == SentencePieceModel::Type::user_defined) {
        user_defined.push_back({text, id});
        starts_user_defined_[static_cast<unsigned char>(text[0])] = true;
        continue;
      }
      normal.add(text, id);
      if (const char32_t character = take_character(text); text.empty()) {
        (character < basic_plane_.size() ? basic_plane_[character] : higher_planes_[character]) =
            id;
      }
    }
    user_defined_ = Trie(std::move(user_defined));
    merges_ = std::make_unique<MergeTable>(find_merges(model, normal));
    pieces_.texts = {};
  }

  // The initial symbols are single characters and user-defined pieces, which never merge.
  bool encode(std::string_view word, Workspace& work, IdList& ids) const override {
    const auto produce = [&](auto&& push) {
      while (!word.empty()) {
        const Trie::Prefix piece = starts_user_defined_[static_cast<unsigned char>(word[0])]
                                       ? user_defined_.longest(word)
                                       : Trie::Prefix();
        word.remove_prefix(piece.length);
        push(piece.length > 0 ? piece.value : symbol_of(take_character(word)));
      }
    };
    const auto write = [&](Symbol symbol) {
      if (symbol < size_ || Merger::is_deferred(symbol)) return ids.push(symbol);
      pieces_.write_unknown(encode_utf8(symbol - size_), ids);
    };
    work.merger.merge(*merges_, produce, write, size_);
    return true;
  }

 private:
  [[nodiscard]] Symbol symbol_of(char32_t character) const {
    if (character < basic_plane_.size()) return basic_plane_[character];
    const auto found = higher_planes_.find(character);
    return found == higher_planes_.end() ? size_ + character : found->second;
  }

  // No merge produces a user-defined piece, because such a piece is matched whole beforehand.
  [[nodiscard]] std::vector<MergeTable::Merge> find_merges(const SentencePieceModel& model,
                                                           const Vocabulary& normal) const {
    std::vector<float> scores;
    scores.reserve(model.pieces.size());
    for (const auto& piece : model.pieces) scores.push_back(piece.score);
    std::sort(scores.begin(), scores.end(), std::greater<>());
    const auto symbol_for = [&](std::string_view text) -> std::optional<Symbol> {
      if (character_length(text[0]) == text.size()) return symbol_of(take_character(text));
      return normal.find(text);
    };

    std::vector<MergeTable::Merge> merges;
    for (TokenId id = 0; id < normal.size(); ++id) {
      const std::string_view text = normal.text(id);
      const auto rank = static_cast<uint32_t>(
          std::lower_bound(scores.begin(), scores.end(), model.pieces[id].score, std::greater<>()) -
          scores.begin());
      for (size_t at = 1; at < text.size(); ++at) {
        if (is_continuation(text[at])) continue;
        const std::optional<Symbol> left = symbol_for(text.substr(0, at));
        const std::optional<Symbol> right = left ? symbol_for(text.substr(at)) : std::nullopt;
        if (left && right) merges.push_back({*left, *right, id, rank});
      }
    }
    return merges;
  }

  PieceTable pieces_;
  Symbol size_;  // A character with no piece has the symbol `size_` + its code point.
  std::vector<Symbol> basic_plane_ = std::vector<Symbol>(0x10000);
  std::unordered_map<char32_t, Symbol> higher_planes_;
  std::array<bool, 256> starts_user_defined_{};
  Trie user_defined_;
  std::unique_ptr<MergeTable> merges_;
};

}  // namespace

WordModelPtr make_scored_bpe(const SentencePieceModel& model, PieceTable pieces) {
  return std::make_unique<ScoredBpe>(model, std::move(pieces));
}

}  // namespace tokenmill
