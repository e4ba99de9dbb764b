#include "sentencepiece/bpe_vocabulary.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "cut_rule.hpp"
#include "tokenmill/core/numbers.hpp"
#include "tokenmill/core/utf8.hpp"

namespace tokenmill {
namespace {

using Type = SentencePieceModel::Type;

constexpr size_t kCodePoints = 0x110000;
constexpr size_t kMostPieces = (size_t{1} << MergeTable::kSymbolBits) - kCodePoints - 2;

bool is_one_character(std::string_view text) { return character_length(text[0]) == text.size(); }

// A piece as the Normalizer would spell it, or nothing if normalized text cannot hold it.
std::string spell(std::string_view piece, bool escape) {
  if (!escape) return std::string(piece);
  if (piece.find(' ') != std::string_view::npos) return {};
  std::string spelled;
  for (size_t at = 0; (at = piece.find(kSpaceMark)) != std::string_view::npos;) {
    spelled.append(piece.substr(0, at)).push_back(' ');
    piece.remove_prefix(at + kSpaceMark.size());
  }
  return spelled.append(piece);
}

std::optional<std::string> obstacle_in(const SentencePieceModel::Piece& piece) {
  if (piece.type < Type::normal || piece.type > Type::byte) return "a piece of an unknown type";
  if (piece.type == Type::unused) return "unused pieces";
  if (!is_valid_utf8(piece.text) || piece.text.size() > BpeVocabulary::kLongestPiece) {
    return "a piece that is very long or not UTF-8";
  }
  if (std::isnan(piece.score)) return "a score that is not a number";
  // The library finds such a piece in text, and then fails or drops the character.
  if (piece.type == Type::control && is_one_character(piece.text)) {
    return "a control piece of one character";
  }
  // The library's tries cannot hold it.
  if (piece.type == Type::user_defined && piece.text.find('\0') != std::string_view::npos) {
    return "a user-defined piece with a NUL";
  }
  return {};
}

// The library looks among control, byte and unknown pieces first, so those hide one of equal text.
bool has_hidden_piece(const SentencePieceModel& model) {
  const auto is_reserved = [](const auto& piece) {
    return piece.type != Type::normal && piece.type != Type::user_defined;
  };
  std::vector<std::string_view> reserved;
  for (const auto& piece : model.pieces) {
    if (is_reserved(piece)) reserved.push_back(piece.text);
  }
  std::sort(reserved.begin(), reserved.end());
  return std::any_of(model.pieces.begin(), model.pieces.end(), [&](const auto& piece) {
    return !is_reserved(piece) && std::binary_search(reserved.begin(), reserved.end(), piece.text);
  });
}

}  // namespace

std::optional<std::string> obstacle_to_tuning(const SentencePieceModel& model) {
  using Algorithm = SentencePieceModel::Algorithm;
  if (model.algorithm == Algorithm::unigram) return "it is a unigram model";
  if (model.algorithm != Algorithm::bpe) return "it is not a BPE model";
  if (model.pieces.size() > kMostPieces) return "it has over " + format_count(kMostPieces, "piece");
  for (const auto& piece : model.pieces) {
    if (const auto obstacle = obstacle_in(piece)) return "it has " + *obstacle;
  }
  if (has_hidden_piece(model)) return "it has two pieces with the same text";
  return {};
}

BpeVocabulary::BpeVocabulary(const SentencePieceModel& model)
    : size_(narrow<Symbol>(model.pieces.size())),
      byte_fallback_(model.byte_fallback),
      escape_(model.escape_whitespaces),
      basic_plane_(0x10000),
      lengths_(size_) {
  std::iota(basic_plane_.begin(), basic_plane_.end(), size_);
  std::vector<std::string> spellings(size_);  // Of the normal pieces.
  std::vector<PrefixSet::Entry> user_defined;
  CutRule rule;
  for (TokenId id = 0; id < size_; ++id) {
    const SentencePieceModel::Piece& piece = model.pieces[id];
    if (piece.type == Type::unknown) unknown_id_ = id;
    if (piece.type == Type::byte) {  // Written "<0x0A>".
      byte_ids_.at(std::stoul(std::string(piece.text.substr(3, 2)), nullptr, 16)) = id;
    }
    if (piece.type != Type::normal && piece.type != Type::user_defined) continue;
    std::string text = spell(piece.text, escape_);
    if (text.empty()) continue;
    rule.add_piece(text);
    lengths_[id] = narrow<uint16_t>(text.size());
    if (piece.type == Type::user_defined) {
      user_defined.push_back({std::move(text), id});
    } else {
      if (is_one_character(text)) add_character(text, id);
      spellings[id] = std::move(text);
    }
  }
  user_defined_ = PrefixSet(std::move(user_defined));
  merges_ = std::make_unique<MergeTable>(find_merges(model, spellings));
  cuts_ = rule.tables();
}

void BpeVocabulary::add_character(std::string_view text, TokenId id) {
  const char32_t character = take_character(text);
  (character < basic_plane_.size() ? basic_plane_[character] : higher_planes_[character]) = id;
}

// No merge gives a user-defined piece: where its text occurs, `split` has already taken it whole.
std::vector<MergeTable::Merge> BpeVocabulary::find_merges(
    const SentencePieceModel& model, const std::vector<std::string>& spellings) const {
  std::unordered_map<std::string_view, TokenId> ids(size_);
  std::vector<float> scores;
  for (TokenId id = 0; id < size_; ++id) {
    if (spellings[id].empty()) continue;
    ids.emplace(spellings[id], id);
    scores.push_back(model.pieces[id].score);
  }
  std::sort(scores.begin(), scores.end(), std::greater<>());
  const auto symbol_for = [&](std::string_view text) -> std::optional<Symbol> {
    if (is_one_character(text)) return symbol_of(take_character(text));
    const auto found = ids.find(text);
    return found == ids.end() ? std::nullopt : std::optional(found->second);
  };

  std::vector<MergeTable::Merge> merges;
  for (TokenId id = 0; id < size_; ++id) {
    const std::string_view text = spellings[id];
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

Symbol BpeVocabulary::symbol_of(char32_t character) const {
  if (character < basic_plane_.size()) return basic_plane_[character];
  const auto found = higher_planes_.find(character);
  return found == higher_planes_.end() ? size_ + character : found->second;
}

size_t BpeVocabulary::split(std::string_view word, Symbol* symbols) const {
  size_t count = 0;
  while (!word.empty()) {
    if (const PrefixSet::Entry* piece = user_defined_.longest(word)) {
      symbols[count++] = piece->value;
      word.remove_prefix(piece->text.size());
    } else {
      symbols[count++] = symbol_of(take_character(word));
    }
  }
  return count;
}

size_t BpeVocabulary::length_of(Symbol symbol) const {
  return symbol < size_ ? lengths_[symbol] : encode_utf8(symbol - size_).size();
}

std::string BpeVocabulary::fallback_bytes(Symbol symbol) const {
  const char32_t character = symbol - size_;
  return escape_ && character == ' ' ? std::string(kSpaceMark) : encode_utf8(character);
}

}  // namespace tokenmill
