// Hand-written scanners for the known patterns. They run on every cache miss, which in Chinese is
// most words. Oniguruma would take longer than BPE itself, and needs memory per matched character.

#include <array>

#include "tokenizer/split/kinds.hpp"
#include "tokenizer/split/known_patterns.hpp"
#include "tokenizer/split/matcher.hpp"

namespace tokenmill {
namespace {

using namespace kinds;

/// Each method matches part of a pattern at `at` and returns the end of the match, or `at` on
/// failure.
class Scan {
 public:
  Scan(const CodePointTable& table, std::string_view text) : table_(table), text_(text) {}

  [[nodiscard]] size_t gpt2(size_t at) const {
    if (const size_t end = contraction(at, false); end > at) return end;
    const size_t start = one(at, of(space));
    for (const Kinds word : {kLetters, kNumbers, kRest}) {
      if (const size_t end = run(start, word); end > start) return end;
    }
    return white(at, 0);
  }

  [[nodiscard]] size_t llama3(size_t at, size_t digits, Kinds letters) const {
    if (const size_t end = contraction(at, true); end > at) return end;
    const size_t start = one(at, all_but(kLineEnds | letters | kNumbers));
    if (const size_t end = run(start, letters); end > start) return end;
    return after_words(at, digits, kRest & all_but(letters), kLineEnds);
  }

  [[nodiscard]] size_t cl100k(size_t at) const {
    return run(at, kWhite) == text_.size() ? text_.size() : llama3(at, 3, kLetters);
  }

  [[nodiscard]] size_t o200k(size_t at, size_t digits, bool contractions) const {
    const size_t start = one(at, all_but(kLineEnds | kLetters | kNumbers));
    size_t end = ending_in_lower(start);
    if (end == start) end = start > at ? ending_in_lower(at) : at;
    if (const size_t capitals = end == at ? run(start, of(upper)) : start; capitals > start) {
      end = capitals;
    }
    if (end == at) return after_words(at, digits, kRest, kLineEnds | of(slash));
    return contractions ? contraction(end, true) : end;
  }

  [[nodiscard]] size_t deepseek(size_t at) const {
    if (one(at, kSymbols & all_but(of(other_symbol))) > at) {
      size_t end = at + 1;
      while (folded(end) >= 'a' && folded(end) <= 'z') ++end;
      if (end > at + 1) return end;
    }
    const size_t start = one(at, all_but(kLineEnds | kLetters | kMarks | kSymbols));
    if (const size_t end = run(start, kLetters | kMarks); end > start) return end;
    return after_words(at, 0, kSymbols, kLineEnds);
  }

  [[nodiscard]] size_t bloom(size_t at) const {
    const size_t start = one(at, of(space));
    const size_t end = run(start, all_but(kWhite | of(special)));
    return end > start ? end : at;
  }

  [[nodiscard]] size_t clip(size_t at) const {
    for (const std::string_view token : {"<|startoftext|>", "<|endoftext|>"}) {
      if (text_.substr(at).starts_with(token)) return at + token.size();
    }
    if (const size_t end = contraction(at, false); end > at) return end;
    return std::max({run(at, kLetters), one(at, kNumbers), run(at, kRest)});
  }

  [[nodiscard]] size_t spaces(size_t at) const {
    const size_t end = run(at, of(space));
    return end > at + 1 ? end : at;
  }

  [[nodiscard]] size_t run(size_t at, Kinds kinds, size_t most = SIZE_MAX) const {
    std::string_view rest(text_.data() + at, text_.size() - at);
    for (; most > 0 && !rest.empty() && (kinds >> table_[take_character(rest)] & 1) != 0; --most) {
      at = static_cast<size_t>(rest.data() - text_.data());
    }
    return at;
  }

 private:
  [[nodiscard]] size_t one(size_t at, Kinds kinds) const {
    if (at == text_.size()) return at;
    std::string_view rest(text_.data() + at, text_.size() - at);
    return (kinds >> table_[take_character(rest)] & 1) != 0 ? text_.size() - rest.size() : at;
  }

  [[nodiscard]] char byte(size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  [[nodiscard]] char folded(size_t at) const { return static_cast<char>(byte(at) | 0x20); }

  [[nodiscard]] size_t contraction(size_t at, bool any_case) const {
    if (byte(at) != '\'') return at;
    const char first = any_case ? folded(at + 1) : byte(at + 1);
    const char second = any_case ? folded(at + 2) : byte(at + 2);
    if (first == 's' || first == 't' || first == 'm' || first == 'd') return at + 2;
    if (first == 'l' ? second == 'l' : (first == 'r' || first == 'v') && second == 'e')
      return at + 3;
    return any_case && text_.substr(at).starts_with("'ſ") ? at + 3 : at;
  }

  // `upper* lower+`, where caseless letters and marks count as both.
  [[nodiscard]] size_t ending_in_lower(size_t at) const {
    size_t end = at;
    for (size_t next = 0; (next = run(at, of(caseless, mark))) > at || one(at, of(upper)) > at;) {
      if (next > at) end = next;
      at = run(next, of(upper));
    }
    const size_t tail = run(at, of(lower, caseless, mark));
    return tail > at ? tail : end;
  }

  // `\p{N}{1,digits}| ?signs+trailer*|\s*[\r\n]+|\s+(?!\S)|\s+`
  [[nodiscard]] size_t after_words(size_t at, size_t digits, Kinds symbols, Kinds trailer) const {
    if (const size_t end = run(at, kNumbers, digits); end > at) return end;
    const size_t start = one(at, of(space));
    if (const size_t end = run(start, symbols); end > start) return run(end, trailer);
    return white(at, kLineEnds);
  }

  // `\s*stops+|\s+(?!\S)|\s+`
  [[nodiscard]] size_t white(size_t at, Kinds stops) const {
    size_t after_stop = at;
    size_t last = at;
    size_t end = at;
    for (size_t next = 0; (next = one(end, kWhite)) > end; end = next) {
      last = end;
      if (one(end, stops) > end) after_stop = next;
    }
    if (after_stop > at) return after_stop;
    return end < text_.size() && last > at ? last : end;
  }

  const CodePointTable& table_;
  std::string_view text_;
};

struct KnownPattern {
  std::string_view text;
  Pattern pattern;
  size_t (*match_at)(const Scan& scan, size_t at);
};

constexpr std::array<KnownPattern, 15> kKnownPatterns{{
    {patterns::kGpt2, Pattern::gpt2, [](const Scan& s, size_t at) { return s.gpt2(at); }},
    {patterns::kR50k, Pattern::gpt2, [](const Scan& s, size_t at) { return s.gpt2(at); }},
    {patterns::kLlama3, Pattern::llama3,
     [](const Scan& s, size_t at) { return s.llama3(at, 3, kLetters); }},
    {patterns::kQwen2, Pattern::qwen2,
     [](const Scan& s, size_t at) { return s.llama3(at, 1, kLetters); }},
    {patterns::kQwen35, Pattern::qwen35,
     [](const Scan& s, size_t at) { return s.llama3(at, 1, kLetters | kMarks); }},
    {patterns::kCl100k, Pattern::cl100k, [](const Scan& s, size_t at) { return s.cl100k(at); }},
    {patterns::kO200k, Pattern::o200k,
     [](const Scan& s, size_t at) { return s.o200k(at, 3, true); }},
    {patterns::kTekken, Pattern::tekken,
     [](const Scan& s, size_t at) { return s.o200k(at, 1, false); }},
    {patterns::kDeepSeekDigits, Pattern::deepseek_digits,
     [](const Scan& s, size_t at) { return s.run(at, kNumbers, 3); }},
    {patterns::kDeepSeekCjk, Pattern::deepseek_cjk,
     [](const Scan& s, size_t at) { return s.run(at, of(special)); }},
    {patterns::kDeepSeekWords, Pattern::deepseek_words,
     [](const Scan& s, size_t at) { return s.deepseek(at); }},
    {patterns::kBloom, Pattern::bloom, [](const Scan& s, size_t at) { return s.bloom(at); }},
    {patterns::kClip, Pattern::all_but_white, [](const Scan& s, size_t at) { return s.clip(at); }},
    {patterns::kWhiteRun, Pattern::other,
     [](const Scan& s, size_t at) { return s.run(at, kWhite); }},
    {patterns::kSpaceRun, Pattern::other, [](const Scan& s, size_t at) { return s.spaces(at); }},
}};

class Scanner final : public Matcher {
 public:
  explicit Scanner(const KnownPattern& known) : known_(known) {
    if (known.pattern == Pattern::bloom) table_.assign(bloom_delimiters(), special);
    if (known.pattern == Pattern::deepseek_cjk) table_.assign(deepseek_cjk(), special);
  }

  std::optional<Match> find(std::string_view text, size_t from,
                            Workspace& /*work*/) const override {
    const Scan scan(table_, text);
    for (; from < text.size(); from += character_length(text[from])) {
      if (const size_t end = known_.match_at(scan, from); end > from) return Match{from, end};
    }
    return {};
  }

  [[nodiscard]] Pattern pattern() const override { return known_.pattern; }

 private:
  const KnownPattern& known_;
  CodePointTable table_ = table();
};

}  // namespace

MatcherPtr match_pattern(std::string_view pattern, Dialect dialect) {
  const bool rust_only = pattern == patterns::kR50k || pattern == patterns::kCl100k;
  for (const KnownPattern& known : kKnownPatterns) {
    if (known.text == pattern && (dialect == Dialect::rust || !rust_only)) {
      return std::make_unique<Scanner>(known);
    }
  }
  return compile_regex(pattern, dialect);
}

}  // namespace tokenmill
