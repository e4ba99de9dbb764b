#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "tokenizer/normalize/normalizer.hpp"
#include "tokenizer/split/matcher.hpp"

namespace tokenmill {

/// What happens to a match when text is split on it: Hugging Face's SplitDelimiterBehavior.
enum class Delimiter : uint8_t { removed, isolated, with_previous, with_next, contiguous };

/// One pre-tokenizer step. It either rewrites the text or splits it.
struct Stage {
  static Stage rewriting(NormalizerPtr normalizer, bool at_start_only = false) {
    return {std::move(normalizer), at_start_only, nullptr, {}, false};
  }
  static Stage splitting(MatcherPtr matcher, Delimiter delimiter, bool inverted = false) {
    return {nullptr, false, std::move(matcher), delimiter, inverted};
  }

  /// Calls `visit` with each part, none of them empty.
  template <class Visit>
  void split(std::string_view text, Workspace& work, Visit&& visit) const;

  NormalizerPtr rewrite;
  /// Applies only to the piece at the start of the whole text.
  bool at_start_only;
  MatcherPtr matcher;
  Delimiter delimiter;
  /// The text between the matches is the delimiter.
  bool inverted;
};

template <class Visit>
void Stage::split(std::string_view text, Workspace& work, Visit&& visit) const {
  size_t begin = 0;  // The start of the current part.
  size_t end = 0;
  bool after_delimiter = false;
  const auto extend = [&](size_t to, bool is_delimiter) {
    const bool joins =
        (delimiter == Delimiter::contiguous && is_delimiter == after_delimiter) ||
        (delimiter == Delimiter::with_previous && is_delimiter && !after_delimiter) ||
        (delimiter == Delimiter::with_next && !is_delimiter && after_delimiter);
    if (!joins && end > begin) visit(text.substr(begin, end - begin));
    if (!joins) begin = delimiter == Delimiter::removed && is_delimiter ? to : end;
    end = to;
    after_delimiter = is_delimiter;
  };
  for_each_match(*matcher, text, work, [&](Match match) {
    if (match.begin > end) extend(match.begin, inverted);
    extend(match.end, !inverted);
  });
  if (text.size() > end) extend(text.size(), inverted);
  if (end > begin) visit(text.substr(begin, end - begin));
}

}  // namespace tokenmill
