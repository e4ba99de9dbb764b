// The file is a list of numbers: the counts of characters and of merge rules; a code point and an
// id for each character; the left, right and merged id for each rule; the ids of UNK, PAD, BOS and
// EOS.

#include <utility>

#include "core/numbers.hpp"
#include "tokenizer/formats/formats.hpp"
#include "tokenizer/model/bpe.hpp"

namespace tokenmill {
namespace {

uint32_t take_number(std::string_view& text, uint64_t limit) {
  const auto number = parse_count(take_field(text));
  if (!number || *number >= limit) throw MalformedFile("a number is missing or out of range");
  return static_cast<uint32_t>(*number);
}

std::vector<MergeTable::Merge> read_rules(std::string_view& text, Vocabulary& vocabulary) {
  constexpr uint64_t kMax = Vocabulary::kMaxTokens;
  const uint32_t characters = take_number(text, kMax);
  const uint32_t rules = take_number(text, kMax);
  for (uint32_t i = 0; i < characters; ++i) {
    const std::string character = encode_utf8(take_number(text, kCodePoints));
    if (!is_valid_utf8(character)) throw MalformedFile("a character is half of a surrogate pair");
    vocabulary.add(character, take_number(text, kMax));
  }
  std::vector<MergeTable::Merge> merges;
  for (uint32_t rank = 0; rank < rules; ++rank) {
    const TokenId left = take_number(text, vocabulary.size());
    const TokenId right = take_number(text, vocabulary.size());
    merges.push_back({left, right, take_number(text, kMax), rank});
    if (vocabulary.text(left).empty() || vocabulary.text(right).empty()) {
      throw MalformedFile("rule {} joins an id that has no token", rank + 1);
    }
    if (vocabulary.longest() > 1024) throw Error("a token of over 1,024 bytes is not implemented");
    vocabulary.add(std::string(vocabulary.text(left)).append(vocabulary.text(right)),
                   merges.back().result);
  }
  return merges;
}

}  // namespace

void read_youtokentome(std::string_view bytes, const TokenizerOptions& options,
                       TokenizerSpec& spec) {
  BpeOptions bpe;
  bpe.merges = read_rules(bytes, spec.vocabulary);
  if (!spec.vocabulary.find(kMetaspace) || spec.vocabulary.has_shared_ids()) {
    throw MalformedFile("its characters and rules do not fit together");
  }
  if (!spec.vocabulary.text(0).empty()) {
    throw Error("id 0 is an ordinary token, which YouTokenToMe itself loses; train with pad_id=0");
  }
  for (const char* name : {"<UNK>", "<PAD>", "<BOS>", "<EOS>"}) {
    std::string_view ahead = bytes;
    if (take_field(ahead) != "-1") {
      spec.put_token({name, take_number(bytes, Vocabulary::kMaxTokens), true});
    }
    bytes = ahead;
  }
  const auto special = [&](const char* name) {
    return spec.find_added(name) != nullptr ? spec.find(name) : std::nullopt;
  };
  spec.unknown = bpe.unknown = special("<UNK>");
  spec.eos = special("<EOS>");
  if (!spec.unknown || !take_field(bytes).empty()) throw MalformedFile("its last line is wrong");

  // ru_transformers also prepends a space, which does not affect the ids.
  if (options.ru_transformers) {
    spec.normalizers.push_back(space_before_words(CharacterSet::named("python word")));
    spec.normalizers.push_back(replace_matches(match_string("\n"), " <|n|> "));
  }
  spec.stages.push_back(
      Stage::splitting(match_character(CharacterSet::of(" \t\n\v\f\r▁")), Delimiter::removed));
  spec.stages.push_back(Stage::rewriting(add_prefix(std::string(kMetaspace))));
  spec.place_cache();
  bpe.fuse_unknown = spec.decoder.metaspace = spec.decoder.leading_space = true;
  spec.model = make_bpe(spec.vocabulary, std::move(bpe));
  spec.family = "BPE";
}

}  // namespace tokenmill
