// A model is numbers: how many characters and rules it has; a code point and an id for each
// character; two ids and that of their merge for each rule; the ids of UNK, PAD, BOS and EOS.

#include <utility>

#include "formats/formats.hpp"
#include "model/bpe.hpp"
#include "tokenmill/core/numbers.hpp"

namespace tokenmill {
namespace {

uint32_t take_number(std::string_view& text, uint64_t limit) {
  const auto number = parse_count(take_field(text));
  if (!number || *number >= limit) throw Damage("a number is missing or out of range");
  return static_cast<uint32_t>(*number);
}

std::vector<MergeTable::Merge> read_rules(std::string_view& text, Vocabulary& vocabulary) {
  constexpr uint64_t kMost = Vocabulary::kMostTokens;
  const uint32_t characters = take_number(text, kMost);
  const uint32_t rules = take_number(text, kMost);
  for (uint32_t i = 0; i < characters; ++i) {
    const std::string character = encode_utf8(take_number(text, kCodePoints));
    if (!is_valid_utf8(character)) throw Damage("a character is half of a surrogate pair");
    vocabulary.add(character, take_number(text, kMost));
  }
  std::vector<MergeTable::Merge> merges;
  for (uint32_t rank = 0; rank < rules; ++rank) {
    const TokenId left = take_number(text, vocabulary.size());
    const TokenId right = take_number(text, vocabulary.size());
    merges.push_back({left, right, take_number(text, kMost), rank});
    if (vocabulary.text(left).empty() || vocabulary.text(right).empty()) {
      throw Damage("rule {} joins an id that has no token", rank + 1);
    }
    if (vocabulary.longest() > 1024) throw Error("a token of over 1,024 bytes is not implemented");
    vocabulary.add(std::string(vocabulary.text(left)).append(vocabulary.text(right)),
                   merges.back().result);
  }
  return merges;
}

}  // namespace

void read_youtokentome(std::string_view bytes, const TokenizerOptions& options, Recipe& recipe) {
  BpeOptions bpe;
  bpe.merges = read_rules(bytes, recipe.vocabulary);
  if (!recipe.vocabulary.find(kSpaceMark) || recipe.vocabulary.has_shared_ids()) {
    throw Damage("its characters and rules do not fit together");
  }
  if (!recipe.vocabulary.text(0).empty()) {
    throw Error("id 0 is an ordinary token, which YouTokenToMe itself loses; train with pad_id=0");
  }
  for (const char* name : {"<UNK>", "<PAD>", "<BOS>", "<EOS>"}) {
    std::string_view ahead = bytes;
    if (take_field(ahead) != "-1") {
      recipe.put_token({name, take_number(bytes, Vocabulary::kMostTokens), true});
    }
    bytes = ahead;
  }
  const auto special = [&](const char* name) {
    return recipe.find_added(name) != nullptr ? recipe.find(name) : std::nullopt;
  };
  recipe.unknown = bpe.unknown = special("<UNK>");
  recipe.eos = special("<EOS>");
  if (!recipe.unknown || !take_field(bytes).empty()) throw Damage("its last line is wrong");

  // Its first step, a space before the text, changes nothing here.
  if (options.ru_transformers) {
    recipe.normalizers.push_back(space_before_words(CharacterSet::named("python word")));
    recipe.normalizers.push_back(replace_matches(match_string("\n"), " <|n|> "));
  }
  recipe.stages.push_back(
      Stage::splitting(match_character(CharacterSet::of(" \t\n\v\f\r▁")), Delimiter::removed));
  recipe.stages.push_back(Stage::rewriting(add_prefix(std::string(kSpaceMark))));
  recipe.place_cache();
  bpe.fuse_unknown = recipe.spelling.space_mark = recipe.spelling.leading_space = true;
  recipe.model = make_bpe(recipe.vocabulary, std::move(bpe));
  recipe.family = "BPE";
}

}  // namespace tokenmill
