#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "tokenizer/normalize/normalizer.hpp"
#include "tokenizer/split/matcher.hpp"

namespace tokenmill {

/// What becomes of a match when a text is split at it.
enum class Delimiter : uint8_t { removed, isolated, with_previous, with_next, contiguous };

/// One step from a text towards its words. It either rewrites the text or splits it.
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
  /// Rewrites only what starts the whole text.
  bool at_start_only;
  MatcherPtr matcher;
  Delimiter delimiter;
  /// The delimiters are what lies between the matches.
  bool inverted;
};

template <class Visit>
void Stage::split(std::string_view text, Workspace& work, Visit&& visit) const {
  size_t begin = 0;  // Of the part that is being gathered.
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
