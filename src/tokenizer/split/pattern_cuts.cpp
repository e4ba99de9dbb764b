// The cut points of the known patterns, as rules over the kinds of four consecutive bytes. A chunk
// that misses the cache is split by the real pattern, so the rules can omit the cuts that need more
// context: contractions, digit groups, and the last line break in a run of whitespace.
//
// The tests check each rule set exhaustively on short strings of kinds.

#include <algorithm>
#include <vector>

#include "core/utf8.hpp"
#include "tokenizer/split/cutter.hpp"
#include "tokenizer/split/kinds.hpp"

namespace tokenmill {
namespace {

using namespace kinds;

constexpr Kinds kAnything = 0xFFFF;
constexpr Kinds kAnyCharacter = all_but(0);
constexpr Kinds kNonSpace = all_but(kWhite);
constexpr Kinds kSpecial = of(special);
// Lookahead past a character works only if that character is a single byte.
constexpr Kinds kAsciiBlanks = of(space, ascii_white);

/// Allows a cut between `before` and `own`.
struct CutRule {
  int before;
  int own;
  int after = kAnything;
  int earlier = kAnything;
};

using CutRules = std::vector<CutRule>;

class PatternCutter final : public Cutter {
 public:
  explicit PatternCutter(const CutRules& rules, const CharacterSet& special_characters = {}) {
    kinds_.assign(special_characters, special);
    tables_.starts = kinds_.starts();
    tables_.values = kinds_.values();
    for (size_t rule = 0; rule < rules.size(); ++rule) {
      const auto& [before, own, after, earlier] = rules[rule];
      const std::array places{earlier, before, own, after};
      for (size_t place = 0; place < places.size(); ++place) {
        for (size_t kind = 0; kind < 16; ++kind) {
          tables_.rules[place][kind] |= static_cast<uint8_t>((places[place] >> kind & 1) << rule);
        }
      }
    }
    tables_.prepare();
  }

  size_t cut(const Kernels& kernels, const char* text, size_t size, uint16_t* cuts) const override {
    return kernels.pattern_cuts(tables_, text, size, cuts);
  }

  /// For a pattern whose rules cut after each run of letters, and whose word is such a run with at
  /// most one space or symbol before it.
  void tell_words() { tells_words_ = true; }

  [[nodiscard]] bool is_one_word(std::string_view chunk) const override {
    if (!tells_words_) return false;
    const auto first = static_cast<unsigned char>(chunk[0]);
    const bool has_lead =
        first < 0x80 && (of(space, slash, ascii_symbol) >> kinds_[first] & 1) != 0;
    chunk.remove_prefix(has_lead ? 1 : 0);
    return !chunk.empty() && (kLetters >> kinds_[take_character(chunk)] & 1) != 0;
  }

  void add_cuts(WideCuts&& cuts) override {
    tables_.wide = wide_.emplace(std::move(cuts)).tables();
  }

 private:
  CodePointTable kinds_ = table();
  std::optional<WideCuts> wide_;
  bool tells_words_ = false;
  PatternTables tables_;
};

// Special characters are digits that an earlier stage has split off.
CutRules gpt2_rules() {
  constexpr Kinds kLastWhite = kAsciiBlanks | kLineEnds;
  return {{kNonSpace, kWhite},
          // `\s+(?!\S)` splits off the last whitespace of a run. The next rule relies on this cut.
          {kAnyCharacter, kLastWhite, kNonSpace & ~kSpecial},
          {kLastWhite & ~of(space), kNonSpace},
          {kLetters, all_but(kLetters)},
          {kNumbers | kSpecial, all_but(kNumbers | kSpecial)},
          {kRest, kNumbers},
          {kRest & ~of(apostrophe), kLetters},
          {all_but(kSpecial), kSpecial}};
}

// The rules shared by Llama 3's pattern and its variants. A word includes one preceding symbol.
CutRules llama3_rules(int letters, int symbols, int trailer, bool single_digits) {
  return {
      {letters, all_but(letters)},
      {kNumbers, single_digits ? kAnyCharacter : all_but(kNumbers)},
      {all_but(kNumbers | of(other_white)), kNumbers},
      {symbols, kBlanks},
      {kAnyCharacter, kAsciiBlanks, kNonSpace},
      {kLineEnds, kNonSpace & ~trailer},
      {of(apostrophe, slash, ascii_symbol), letters, kAnything, (symbols & ~trailer) | of(space)}};
}

// Trailing whitespace is one word here, so a chunk must not end in a line break and a blank.
CutRules cl100k_rules() {
  CutRules rules = llama3_rules(kLetters, kRest, 0, false);
  rules[2].before &= ~kBlanks;
  rules[4].before &= ~kBlanks;
  return rules;
}

// A word includes its marks and contraction, and ends where uppercase follows lowercase.
CutRules o200k_rules(bool single_digits) {
  CutRules rules = llama3_rules(kLetters, kRest & ~kMarks, of(slash), single_digits);
  rules[0].own &= ~of(mark, apostrophe);
  rules[3].before |= kMarks;
  rules.push_back({of(lower), of(upper), kAnything, all_but(of(apostrophe))});
  return rules;
}

// Digits, and runs of the special Han and kana, are split off before the rest.
CutRules deepseek_rules() {
  return {{kNumbers, all_but(kNumbers)},
          {all_but(kNumbers), kNumbers},
          {kSpecial, all_but(kSpecial)},
          {all_but(kSpecial), kSpecial},
          {kLetters | kMarks, all_but(kLetters | kMarks)},
          {kSymbols, kBlanks},
          {kAnyCharacter, kAsciiBlanks, kLetters | kMarks | kSymbols},
          {kLineEnds, kNonSpace}};
}

CutRules bloom_rules() {
  constexpr Kinds kWord = all_but(kWhite | kSpecial);
  return {{kWord, kWhite | kSpecial},
          {kAnyCharacter, of(space), kWord},
          {(kWhite | kSpecial) & ~of(space), kWord}};
}

Pattern pattern_of(std::span<const Stage> stages, size_t index) {
  if (index >= stages.size() || !stages[index].matcher) return Pattern::other;
  const Stage& stage = stages[index];
  const Pattern pattern = stage.matcher->pattern();
  const bool keeps_matches_only = stage.delimiter == Delimiter::removed && stage.inverted;
  if (pattern == Pattern::all_but_white) return keeps_matches_only ? pattern : Pattern::other;
  const bool matches_everything = pattern >= Pattern::gpt2 && pattern <= Pattern::tekken;
  return stage.delimiter == Delimiter::isolated || (keeps_matches_only && matches_everything)
             ? pattern
             : Pattern::other;
}

// The character set that a stage splits on, if its delimiter behaviour is one of `ways`.
const CharacterSet* delimiters_of(std::span<const Stage> stages, size_t index,
                                  std::initializer_list<Delimiter> ways) {
  if (index >= stages.size() || !stages[index].matcher || stages[index].inverted) return nullptr;
  const bool fits = std::find(ways.begin(), ways.end(), stages[index].delimiter) != ways.end();
  return fits ? stages[index].matcher->characters() : nullptr;
}

CutterPtr cutter_for_characters(std::span<const Stage> stages) {
  using enum Delimiter;
  const auto make = [](const CutRules& rules, const CharacterSet& characters) {
    return std::make_unique<PatternCutter>(rules, characters);
  };
  const CharacterSet* first = delimiters_of(stages, 0, {isolated, contiguous});
  const auto splits_digits = [&](TableSet tables) {
    return first != nullptr &&
           first->edges() == CharacterSet::named(table_name("numeric", tables)).edges();
  };
  if ((splits_digits(TableSet::tokenizers_0) || splits_digits(TableSet::tokenizers_1)) &&
      pattern_of(stages, 1) == Pattern::gpt2) {
    return make(gpt2_rules(), *first);
  }
  first = delimiters_of(stages, 0, {removed, isolated, with_next});
  // Without cuts between words, caching the words one by one is faster.
  if (first == nullptr || !(first->has(' ') || first->has(U'▁'))) return nullptr;
  const CharacterSet* second = delimiters_of(stages, 1, {isolated});
  return make({{kAnyCharacter, kSpecial}},
              second != nullptr && stages[0].delimiter != with_next ? *first | *second : *first);
}

}  // namespace

// In o200k's pattern, whether a capital starts a word depends on the letters long before it.
bool may_cut_letters(std::span<const Stage> stages) {
  const Pattern first = pattern_of(stages, 0);
  if (first == Pattern::deepseek_digits) return stages.size() == 3;
  return stages.size() == 1 && first >= Pattern::gpt2 && first <= Pattern::cl100k;
}

CutterPtr cutter_for(std::span<const Stage> stages) {
  const auto make = [&](const auto&... arguments) {
    auto cutter = std::make_unique<PatternCutter>(arguments...);
    if (stages.size() == 1 && may_cut_letters(stages)) cutter->tell_words();
    return cutter;
  };
  switch (const Pattern pattern = pattern_of(stages, 0)) {
    case Pattern::gpt2:
      return make(gpt2_rules());
    case Pattern::llama3:
    case Pattern::qwen2:
      return make(llama3_rules(kLetters, kRest, 0, pattern == Pattern::qwen2));
    case Pattern::qwen35:
      return make(llama3_rules(kLetters | kMarks, kRest & ~kMarks, 0, true));
    case Pattern::cl100k:
      return make(cl100k_rules());
    case Pattern::o200k:
    case Pattern::tekken:
      return make(o200k_rules(pattern == Pattern::tekken));
    case Pattern::deepseek_digits:
      if (pattern_of(stages, 1) != Pattern::deepseek_cjk ||
          pattern_of(stages, 2) != Pattern::deepseek_words) {
        return nullptr;
      }
      return make(deepseek_rules(), deepseek_cjk());
    case Pattern::bloom:
      return make(bloom_rules(), bloom_delimiters());
    case Pattern::all_but_white:
      return make(CutRules{{kAnyCharacter, kWhite}});
    default:
      return cutter_for_characters(stages);
  }
}

}  // namespace tokenmill
