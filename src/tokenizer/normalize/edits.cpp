// The simple normalizers, each a single loop over the text.

#include <algorithm>
#include <utility>

#include "tokenizer/byte_level.hpp"
#include "tokenizer/normalize/normalizer.hpp"
#include "tokenizer/pair_set.hpp"
#include "tokenizer/unicode/code_point_table.hpp"

namespace tokenmill {
namespace {

template <class Apply>
NormalizerPtr normalizer_from(Apply function) {
  struct Wrapped final : Normalizer {
    explicit Wrapped(Apply&& given) : function(std::move(given)) {}
    std::string_view apply(std::string_view text, Scratch& out, Workspace& work) const override {
      return function(text, out, work);
    }
    Apply function;
  };
  return std::make_unique<Wrapped>(std::move(function));
}

}  // namespace

NormalizerPtr add_prefix(std::string prefix, std::vector<std::string> unless) {
  return normalizer_from([prefix = std::move(prefix), unless = std::move(unless)](
                             std::string_view text, Scratch& out, Workspace& /*work*/) {
    const auto starts_text = [&](const std::string& start) { return text.starts_with(start); };
    if (std::any_of(unless.begin(), unless.end(), starts_text)) return text;
    out.append(prefix);
    out.append(text);
    return out.text();
  });
}

NormalizerPtr replace_matches(MatcherPtr matcher, std::string with) {
  return normalizer_from([matcher = std::move(matcher), with = std::move(with)](
                             std::string_view text, Scratch& out, Workspace& work) {
    Editor editor(text, out);
    for_each_match(*matcher, text, work,
                   [&](Match match) { editor.replace(match.begin, match.end, with); });
    return editor.result();
  });
}

NormalizerPtr strip_white_space(bool left, bool right) {
  return normalizer_from([left, right, white = CharacterSet::named("white")](
                             std::string_view text, Scratch& /*out*/, Workspace& /*work*/) {
    if (left) text.remove_prefix(leading_run(text, white));
    if (right) text.remove_suffix(trailing_run(text, white));
    return text;
  });
}

NormalizerPtr map_characters(CharacterMapping mapping) {
  PairSet starts;
  for (const auto& [character, result] : mapping) starts.add(encode_utf8(character));
  return normalizer_from([mapping = std::move(mapping), starts = std::move(starts)](
                             std::string_view text, Scratch& out, Workspace& work) {
    Editor editor(text, out);
    for (size_t at = 0; (at = starts.find(work.kernels, text, at)) < text.size();) {
      std::string_view rest = text.substr(at);
      const auto found = mapping.find(take_character(rest));
      const size_t begin = std::exchange(at, text.size() - rest.size());
      if (found == mapping.end()) continue;
      editor.rewrite(begin, at);
      for (const char32_t character : found->second) out.keep(put_utf8(character, out.reserve(4)));
    }
    return editor.result();
  });
}

NormalizerPtr surround_with_spaces(const CharacterSet& characters) {
  return normalizer_from([matcher = match_character(characters)](std::string_view text,
                                                                 Scratch& out, Workspace& work) {
    Editor editor(text, out);
    for_each_match(*matcher, text, work, [&](Match match) {
      editor.replace(match.begin, match.begin, " ");
      editor.replace(match.end, match.end, " ");
    });
    return editor.result();
  });
}

NormalizerPtr to_byte_level() {
  return normalizer_from([](std::string_view text, Scratch& out, Workspace& /*work*/) {
    out.keep(bytes_to_unicode(text, out.reserve(2 * text.size())));
    return out.text();
  });
}

NormalizerPtr space_before_words(const CharacterSet& word_characters) {
  enum Role : uint8_t { kMark, kWord, kSpace };
  CodePointTable roles;
  roles.assign(word_characters, kWord);
  roles.assign(' ', kSpace);
  return normalizer_from(
      [roles = std::move(roles)](std::string_view text, Scratch& out, Workspace& /*work*/) {
        Editor editor(text, out);
        uint8_t before = kSpace;
        for (std::string_view rest = text; !rest.empty();) {
          const size_t at = text.size() - rest.size();
          const uint8_t role = roles[take_character(rest)];
          if (std::exchange(before, role) == kMark && role == kWord) editor.replace(at, at, " ");
        }
        return editor.result();
      });
}

}  // namespace tokenmill
