#include "tokenizer/model/word_piece.hpp"

#include <algorithm>

#include "core/utf8.hpp"

namespace tokenmill {
namespace {

class WordPiece final : public WordModel {
 public:
  WordPiece(const Vocabulary& vocabulary, std::string_view prefix, TokenId unknown,
            uint64_t max_characters)
      : pieces_(vocabulary.trie()),
        inside_(pieces_.walk(prefix)),
        unknown_(unknown),
        max_characters_(max_characters) {}

  bool encode(std::string_view word, Workspace& /*work*/, IdList& ids) const override {
    const size_t characters =
        word.size() - static_cast<size_t>(std::count_if(word.begin(), word.end(), is_continuation));
    if (characters <= max_characters_ && take_pieces(word, nullptr)) {
      take_pieces(word, &ids);
    } else {
      ids.push(unknown_);
    }
    return true;
  }

 private:
  bool take_pieces(std::string_view word, IdList* ids) const {
    for (Trie::Node from = Trie::kRoot; !word.empty(); from = inside_) {
      const Trie::Prefix piece = from == Trie::kNone ? Trie::Prefix() : pieces_.longest(word, from);
      if (piece.length == 0) return false;
      if (ids != nullptr) ids->push(piece.value);
      word.remove_prefix(piece.length);
    }
    return true;
  }

  Trie pieces_;
  Trie::Node inside_;
  TokenId unknown_;
  uint64_t max_characters_;
};

}  // namespace

WordModelPtr make_word_piece(const Vocabulary& vocabulary, std::string_view prefix, TokenId unknown,
                             uint64_t max_characters) {
  return std::make_unique<WordPiece>(vocabulary, prefix, unknown, max_characters);
}

}  // namespace tokenmill
