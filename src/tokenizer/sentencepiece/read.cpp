#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/numbers.hpp"
#include "tokenizer/formats/formats.hpp"
#include "tokenizer/model/lattice.hpp"
#include "tokenizer/sentencepiece/folder_settings.hpp"
#include "tokenizer/sentencepiece/models.hpp"
#include "tokenizer/sentencepiece/wire.hpp"
#include "tokenizer/split/pair_cuts.hpp"

namespace tokenmill {
namespace {

using Algorithm = SentencePieceModel::Algorithm;
using PieceType = SentencePieceModel::Type;

constexpr size_t kMaxPieces = (size_t{1} << MergeTable::kSymbolBits) - kCodePoints - 2;

std::optional<std::string> unsupported_feature(const SentencePieceModel::Piece& piece,
                                               Algorithm algorithm) {
  using enum SentencePieceModel::Type;
  if (piece.type < normal || piece.type > byte) return "a piece of an unknown type";
  if (piece.type == unused && algorithm == Algorithm::bpe) return "unused pieces";
  if (piece.text.empty() || !is_valid_utf8(piece.text) ||
      piece.text.size() > Lattice<float>::kMaxPieceBytes) {
    return "a piece that is empty, very long or not UTF-8";
  }
  if (!std::isfinite(piece.score)) return "a score that is not a number";
  // The library matches such a piece in text, and then fails or drops the character.
  if (piece.type == control && character_length(piece.text[0]) == piece.text.size()) {
    return "a control piece of one character";
  }
  // The library's tries cannot hold it.
  const bool is_in_trie = piece.type == user_defined || algorithm == Algorithm::unigram;
  if (is_in_trie && piece.text.find('\0') != std::string_view::npos) return "a piece with a NUL";
  return {};
}

// The reason why the tuned encoder may not match the library on this model, if there is one. The
// library then decides whether the model is valid at all.
std::optional<std::string> why_not_tunable(const SentencePieceModel& model,
                                           const Vocabulary& vocabulary) {
  if (model.algorithm != Algorithm::bpe && model.algorithm != Algorithm::unigram) {
    return "it is not a BPE or unigram model";
  }
  if (model.pieces.size() > kMaxPieces) return "it has over " + format_count(kMaxPieces, "piece");
  std::array<size_t, 7> of_type{};
  for (const auto& piece : model.pieces) {
    if (const auto reason = unsupported_feature(piece, model.algorithm)) return "it has " + *reason;
    ++of_type[static_cast<size_t>(piece.type)];
  }
  if (vocabulary.distinct_texts() != model.pieces.size())
    return "it has two pieces with the same text";
  const auto count = [&](PieceType type) { return of_type[static_cast<size_t>(type)]; };
  bool regular = count(PieceType::unknown) == 1 && count(PieceType::normal) > 0 &&
                 count(PieceType::byte) == (model.byte_fallback ? 256 : 0);
  for (size_t byte = 0; byte < 256 && model.byte_fallback; ++byte) {
    const auto id = vocabulary.find_byte(static_cast<char>(byte));
    regular = regular && id && model.pieces[*id].type == PieceType::byte;
  }
  if (!regular) return "its unknown and byte pieces are irregular";
  return {};
}

SentencePieceModel parse_model(std::string_view bytes) {
  try {
    if (SentencePieceModel model(bytes); model.complete) return model;
  } catch (const NotProtobuf&) {
    throw MalformedFile("it is in no format that tokenmill knows");
  }
  throw MalformedFile("it ends too soon for a SentencePiece model");
}

void read_pieces(const SentencePieceModel& model, TokenizerSpec& spec) {
  for (TokenId id = 0; id < model.pieces.size(); ++id) {
    const auto& [text, score, type] = model.pieces[id];
    spec.vocabulary.add(text, id);
    const bool is_special = type == PieceType::control || type == PieceType::unknown;
    if (is_special && !text.empty() && is_valid_utf8(text)) {
      spec.put_token({std::string(text), id, true});
    }
    if (type == PieceType::unknown && !model.byte_fallback) spec.unknown = id;
    if (type == PieceType::control && text == model.eos_piece) spec.eos = id;
  }
  spec.decoder.metaspace = true;
  spec.decoder.byte_fallback = model.byte_fallback;
  spec.decoder.leading_space = model.add_dummy_prefix;
}

}  // namespace

std::optional<UnigramScoring> scoring_of_version(std::string_view version) {
  std::array<uint64_t, 3> numbers{};
  for (size_t i = 0; i < numbers.size(); ++i) {
    const size_t end = i + 1 < numbers.size() ? version.find('.') : version.size();
    const auto number = parse_count(version.substr(0, end));
    if (!number || end == std::string_view::npos) return {};
    numbers[i] = *number;
    version.remove_prefix(std::min(end + 1, version.size()));
  }
  const bool is_old = numbers < std::array<uint64_t, 3>{0, 2, 2};
  return is_old ? UnigramScoring::until_0_2_1 : UnigramScoring::since_0_2_2;
}

PieceTable::PieceTable(const SentencePieceModel& model)
    : texts(model.pieces.size()),
      of_byte(model.byte_fallback ? 256 : 0),
      space_is_metaspace(model.escape_whitespaces) {
  for (TokenId id = 0; id < texts.size(); ++id) {
    const auto& [text, score, type] = model.pieces[id];
    if (type == PieceType::unknown) unknown = id;
    if (type == PieceType::byte) {  // Written "<0x0A>".
      of_byte.at(std::stoul(std::string(text.substr(3, 2)), nullptr, 16)) = id;
    }
    if (type == PieceType::normal || type == PieceType::user_defined) {
      texts[id] = space_is_metaspace ? with_spaces(text) : text;
    }
  }
}

void PieceTable::write_unknown(std::string_view character, IdList& ids) const {
  if (of_byte.empty()) return ids.push(unknown);
  for (const char byte : space_is_metaspace&& character == " " ? kMetaspace : character) {
    ids.push(of_byte[static_cast<unsigned char>(byte)]);
  }
}

void read_sentencepiece(std::string_view bytes, LoadSettings settings, TokenizerSpec& spec) {
  const TokenizerOptions& options = settings.options;
  SentencePieceModel model = parse_model(bytes);
  renumber_pieces(settings.config, model, spec);
  read_pieces(model, spec);
  add_folder_tokens(settings, model, spec);
  apply_text_settings(settings, model, spec);
  const bool is_unigram = model.algorithm == Algorithm::unigram;
  if (const auto reason = why_not_tunable(model, spec.vocabulary); reason || options.use_library) {
    spec.model = make_library_model(bytes, model);
    spec.library =
        "libsentencepiece " TOKENMILL_SENTENCEPIECE +
        (options.use_library ? ", as asked" : ", which is much slower, because " + *reason);
    if (is_unigram && scoring_of_version(TOKENMILL_SENTENCEPIECE) != options.unigram_scoring) {
      throw Error(
          "it would run on {}, and that scores another way; give --sentencepiece-version {}",
          *spec.library, TOKENMILL_SENTENCEPIECE);
    }
    return;
  }

  PieceTable pieces(model);
  PairCuts cuts;
  for (const std::string& text : pieces.texts) cuts.add_piece(text);
  spec.cutter = cuts.cutter();
  spec.normalizers.push_back(normalize_as(model));
  spec.fuse_unknown = true;
  if (is_unigram) {
    const bool is_old = options.unigram_scoring == UnigramScoring::until_0_2_1;
    spec.family = is_old ? "unigram as in sentencepiece up to 0.2.1"
                         : "unigram as in sentencepiece from 0.2.2";
    spec.model = make_running_unigram(model, std::move(pieces), options.unigram_scoring);
  } else {
    spec.family = "BPE";
    spec.model = make_scored_bpe(model, std::move(pieces));
  }
}

}  // namespace tokenmill
