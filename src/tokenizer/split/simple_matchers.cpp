#include <utility>

#include "tokenizer/pair_set.hpp"
#include "tokenizer/split/matcher.hpp"
#include "tokenizer/unicode/code_point_table.hpp"

namespace tokenmill {
namespace {

class CharacterMatcher final : public Matcher {
 public:
  explicit CharacterMatcher(CharacterSet characters) : characters_(std::move(characters)) {
    members_.assign(characters_, 1);
    starts_.add(characters_);
  }

  std::optional<Match> find(std::string_view text, size_t from, Workspace& work) const override {
    for (; (from = starts_.find(work.kernels, text, from)) < text.size(); ++from) {
      std::string_view rest = text.substr(from);
      if (members_[take_character(rest)] != 0) return Match{from, text.size() - rest.size()};
    }
    return {};
  }

  [[nodiscard]] const CharacterSet* characters() const override { return &characters_; }

 private:
  CharacterSet characters_;
  CodePointTable members_;
  PairSet starts_;
};

class StringMatcher final : public Matcher {
 public:
  explicit StringMatcher(std::string_view wanted) : wanted_(wanted) {}

  std::optional<Match> find(std::string_view text, size_t from,
                            Workspace& /*work*/) const override {
    const size_t at = text.find(wanted_, from);
    if (at == std::string_view::npos) return {};
    return Match{at, at + wanted_.size()};
  }

 private:
  std::string wanted_;
};

class WordsAndMarks final : public Matcher {
 public:
  WordsAndMarks() {
    roles_.assign(CharacterSet::named("rust word"), kWord);
    roles_.assign(CharacterSet::named("white"), kWhite);
  }

  std::optional<Match> find(std::string_view text, size_t from,
                            Workspace& /*work*/) const override {
    Match match{from, from};
    uint8_t role = kWhite;
    for (std::string_view rest = text.substr(from); !rest.empty();) {
      const uint8_t next = roles_[take_character(rest)];
      if (role == kWhite) match.begin = match.end;
      if (role != kWhite && next != role) break;
      role = next;
      match.end = text.size() - rest.size();
    }
    return role == kWhite ? std::nullopt : std::optional(match);
  }

  [[nodiscard]] Pattern pattern() const override { return Pattern::all_but_white; }

 private:
  enum Role : uint8_t { kMark, kWord, kWhite };

  CodePointTable roles_;
};

}  // namespace

MatcherPtr match_character(const CharacterSet& characters) {
  return std::make_unique<CharacterMatcher>(characters);
}

MatcherPtr match_string(std::string_view text) {
  if (!text.empty() && character_length(text[0]) == text.size()) {
    return match_character(CharacterSet::of(text));
  }
  return std::make_unique<StringMatcher>(text);
}

MatcherPtr match_words_and_marks() { return std::make_unique<WordsAndMarks>(); }

}  // namespace tokenmill
