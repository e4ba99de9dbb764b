#include <algorithm>
#include <array>
#include <utility>

#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "tokenizer/byte_level.hpp"
#include "tokenizer/config/apply.hpp"
#include "tokenizer/formats/formats.hpp"
#include "tokenizer/model/bpe.hpp"
#include "tokenizer/split/known_patterns.hpp"

namespace tokenmill {
namespace {

// A rank file has no pattern and no special tokens. These are the ones that tiktoken defines.
struct StandardEncoding {
  std::string_view name;
  uint64_t hash;  // Of the file without its white space.
  std::string_view pattern;
  std::string_view special_tokens;
};

constexpr std::array<StandardEncoding, 4> kStandardEncodings{{
    {"r50k_base", 0xFFDAD159116BE9E1, patterns::kR50k, "<|endoftext|> 50256"},
    {"p50k_base", 0xE8170F75EAEC395C, patterns::kR50k, "<|endoftext|> 50256"},
    {"cl100k_base", 0x100DE49AA3574267, patterns::kCl100k,
     "<|endoftext|> 100257 <|fim_prefix|> 100258 <|fim_middle|> 100259 <|fim_suffix|> 100260 "
     "<|endofprompt|> 100276"},
    {"o200k_base", 0x9F6AC256B76BD1CF, patterns::kO200k,
     "<|endoftext|> 199999 <|endofprompt|> 200018"},
}};

// Returns the hash that identifies a standard encoding.
uint64_t read_ranks(std::string_view bytes, Vocabulary& vocabulary) {
  Hasher hasher;
  std::string mapped;
  for (size_t line = 1;; ++line) {
    const std::string_view token = take_field(bytes);
    if (token.empty()) return hasher.value();
    const std::string_view written_rank = take_field(bytes);
    const auto rank = parse_count(written_rank);
    if (!rank) throw MalformedFile("line {} is not a token and its rank", line);
    hasher.add(token);
    hasher.add(written_rank);
    // Whisper's multilingual file writes an empty token as "=".
    const std::string raw = token == "=" ? "" : from_base64(token);
    mapped.resize(2 * raw.size());
    vocabulary.add({mapped.data(), bytes_to_unicode(raw, mapped.data())}, *rank);
    if (vocabulary.has_shared_ids() || vocabulary.distinct_texts() != line) {
      throw MalformedFile("line {} repeats a token or a rank", line);
    }
  }
}

// tiktoken merges two adjacent symbols if their concatenation is a token, lowest rank first.
std::vector<MergeTable::Merge> merges_by_rank(const Vocabulary& vocabulary) {
  std::vector<MergeTable::Merge> merges;
  for (TokenId id = 0; id < vocabulary.size(); ++id) {
    const std::string_view text = vocabulary.text(id);
    for (size_t at = 1; at < text.size(); ++at) {
      const auto left =
          is_continuation(text[at]) ? std::nullopt : vocabulary.find(text.substr(0, at));
      const auto right = left ? vocabulary.find(text.substr(at)) : std::nullopt;
      if (left && right) merges.push_back({*left, *right, id, id});
    }
  }
  return merges;
}

}  // namespace

void read_tiktoken(std::string_view bytes, LoadSettings settings, TokenizerSpec& spec) {
  const uint64_t hash = read_ranks(bytes, spec.vocabulary);
  std::string_view pattern = settings.options.tiktoken_pattern;
  for (const StandardEncoding& standard : kStandardEncodings) {
    if (pattern == standard.name || (pattern.empty() && hash == standard.hash)) {
      pattern = standard.pattern;
    }
    for (auto rest = standard.special_tokens; hash == standard.hash && !rest.empty();) {
      std::string text(take_field(rest));
      spec.put_token(
          {std::move(text), narrow<TokenId>(parse_count(take_field(rest)).value_or(0)), true});
    }
  }
  if (pattern.empty()) {
    throw Error(
        "it is none of tiktoken's standard files, or is cut short; if it is whole, give its split "
        "pattern with --tiktoken-pattern");
  }
  if (pattern.find_first_of("\\[+*") == std::string_view::npos) {
    throw Error(
        "--tiktoken-pattern takes r50k_base, p50k_base, cl100k_base, o200k_base or a regular "
        "expression, not \"{}\"",
        pattern);
  }
  use_ranks_as_merges(pattern, spec);
  add_declared_tokens(settings, DeclaredIds::keep, spec);
}

void use_ranks_as_merges(std::string_view pattern, TokenizerSpec& spec) {
  if (!has_all_bytes(spec.vocabulary)) throw MalformedFile("some of the 256 bytes have no rank");
  spec.stages.push_back(
      Stage::splitting(match_pattern(pattern, Dialect::rust), Delimiter::removed, true));
  spec.place_cache();

  BpeOptions bpe;
  bpe.merges = merges_by_rank(spec.vocabulary);
  bpe.ignore_merges = bpe.byte_level = spec.decoder.byte_level = true;
  spec.model = make_bpe(spec.vocabulary, std::move(bpe));
  spec.cut_inside_words();
  spec.family = "byte-level BPE";
}

}  // namespace tokenmill
