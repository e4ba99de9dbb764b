#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/utf8.hpp"
#include "tokenizer/engine/workspace.hpp"
#include "tokenizer/unicode/tables.hpp"

namespace tokenmill {

struct Match {
  size_t begin;
  size_t end;
};

/// The patterns that have a hand-written scanner, each named after a model that uses it.
enum class Pattern : uint8_t {
  other,
  gpt2,
  llama3,
  qwen2,
  qwen35,
  cl100k,
  o200k,
  tekken,
  deepseek_digits,
  deepseek_cjk,
  deepseek_words,
  bloom,
  /// Any pattern that matches everything except whitespace and never looks past whitespace.
  all_but_white,
};

/// Finds a string, a character of a set, or a regular expression.
class Matcher {
 public:
  virtual ~Matcher() = default;

  /// The first match that begins at or after `from`.
  virtual std::optional<Match> find(std::string_view text, size_t from, Workspace& work) const = 0;

  [[nodiscard]] virtual Pattern pattern() const { return Pattern::other; }
  /// The set, if this matcher matches any single character of a set. Otherwise null.
  [[nodiscard]] virtual const CharacterSet* characters() const { return nullptr; }
};

using MatcherPtr = std::unique_ptr<const Matcher>;

/// Visits each match. Like the references, skips an empty match directly after another match.
template <class Visit>
void for_each_match(const Matcher& matcher, std::string_view text, Workspace& work, Visit&& visit) {
  size_t last_end = SIZE_MAX;
  for (size_t from = 0; const std::optional<Match> match = matcher.find(text, from, work);) {
    if (match->end != last_end) {
      visit(*match);
      from = last_end = match->end;
    } else if (from < text.size()) {
      from += character_length(text[from]);
    } else {
      return;
    }
  }
}

/// Hugging Face's patterns are Oniguruma's, and tiktoken's are those of Rust's fancy-regex.
enum class Dialect : uint8_t { oniguruma, rust };

MatcherPtr match_character(const CharacterSet& characters);
MatcherPtr match_string(std::string_view text);

/// Returns a hand-written scanner for a known pattern, and otherwise calls `compile_regex`.
MatcherPtr match_pattern(std::string_view pattern, Dialect dialect);

/// Compiles with Oniguruma. Throws if the pattern is invalid or might match differently from the
/// reference.
MatcherPtr compile_regex(std::string_view pattern, Dialect dialect);

/// `\w+|[^\w\s]+`, as Rust's regex crate reads it.
MatcherPtr match_words_and_marks();

}  // namespace tokenmill
