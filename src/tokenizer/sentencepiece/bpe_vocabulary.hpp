#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "merge_table.hpp"
#include "prefix_set.hpp"
#include "sentencepiece/model.hpp"
#include "simd/cut_kernel.hpp"
#include "tokenmill/core/token_sink.hpp"

namespace tokenmill {

/// Why the tuned encoder cannot be proved to match the library on a model, if that is so.
std::optional<std::string> obstacle_to_tuning(const SentencePieceModel& model);

/// A SentencePiece BPE model as tables, for text as the Normalizer spells it.
///
/// The library has no list of merges: two neighbours join if their joined text is a piece, in the
/// order of that piece's score. So each way to part a piece into two symbols is one merge.
class BpeVocabulary {
 public:
  /// The most ids that a byte of normalized text gives: a space with no piece falls back to the
  /// three bytes of U+2581.
  static constexpr size_t kMostIdsPerByte = 3;
  static constexpr size_t kLongestPiece = 1024;

  /// The model must have no `obstacle_to_tuning`.
  explicit BpeVocabulary(const SentencePieceModel& model);

  [[nodiscard]] const MergeTable& merges() const { return *merges_; }
  [[nodiscard]] const CutTables& cuts() const { return cuts_; }

  /// The id for what has no piece, unless that is written as bytes.
  [[nodiscard]] std::optional<TokenId> unknown_id() const {
    return byte_fallback_ ? std::nullopt : std::optional(unknown_id_);
  }

  /// Writes the symbols that merging starts from, at most one a byte, and returns their number:
  /// user-defined pieces, which join nothing, and single characters.
  size_t split(std::string_view word, Symbol* symbols) const;

  /// The bytes of normalized text that a symbol stands for.
  [[nodiscard]] size_t length_of(Symbol symbol) const;

  template <class Id>
  Id* write_ids(Symbol symbol, Id* out) const {
    if (symbol < size_ || !byte_fallback_) {
      *out++ = static_cast<Id>(symbol < size_ ? symbol : unknown_id_);
      return out;
    }
    for (const char byte : fallback_bytes(symbol)) {
      *out++ = static_cast<Id>(byte_ids_[static_cast<unsigned char>(byte)]);
    }
    return out;
  }

 private:
  [[nodiscard]] Symbol symbol_of(char32_t character) const;
  [[nodiscard]] std::string fallback_bytes(Symbol symbol) const;
  void add_character(std::string_view text, TokenId id);
  [[nodiscard]] std::vector<MergeTable::Merge> find_merges(
      const SentencePieceModel& model, const std::vector<std::string>& spellings) const;

  Symbol size_;  // A character with no piece has the symbol `size_` + its code point.
  bool byte_fallback_;
  bool escape_;
  TokenId unknown_id_ = 0;
  std::array<TokenId, 256> byte_ids_{};
  std::vector<Symbol> basic_plane_;
  std::unordered_map<char32_t, Symbol> higher_planes_;
  std::vector<uint16_t> lengths_;
  PrefixSet user_defined_;
  std::unique_ptr<MergeTable> merges_;
  CutTables cuts_;
};

}  // namespace tokenmill
