#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tokenizer/engine/workspace.hpp"
#include "tokenizer/split/matcher.hpp"
#include "tokenizer/unicode/tables.hpp"

namespace tokenmill {

/// One step that rewrites text.
class Normalizer {
 public:
  virtual ~Normalizer() = default;

  /// Returns a view of `text` if no copy is needed, otherwise the content of `out`. On entry `out`
  /// is empty and `text` is not.
  virtual std::string_view apply(std::string_view text, Scratch& out, Workspace& work) const = 0;
};

using NormalizerPtr = std::unique_ptr<const Normalizer>;

/// Applies edits to a text from left to right. Copies the text only if there is an edit.
class Editor {
 public:
  Editor(std::string_view text, Scratch& out) : text_(text), out_(out) {}

  void replace(size_t begin, size_t end, std::string_view with) {
    if (text_.substr(begin, end - begin) != with) rewrite(begin, end).append(with);
  }

  /// Removes [begin, end). The caller appends the replacement to the returned buffer.
  Scratch& rewrite(size_t begin, size_t end) {
    out_.append(text_.substr(done_, begin - done_));
    done_ = end;
    changed_ = true;
    return out_;
  }

  std::string_view result() {
    return changed_ ? rewrite(text_.size(), text_.size()).text() : text_;
  }

 private:
  std::string_view text_;
  Scratch& out_;
  size_t done_ = 0;
  bool changed_ = false;
};

enum class NormalForm : uint8_t { nfd, nfkd, nfc, nfkc };

NormalizerPtr to_normal_form(NormalForm form, TableSet tables = TableSet::tokenizers_0);

/// A SentencePiece character map, applied as Hugging Face's Precompiled does.
NormalizerPtr map_graphemes(std::string_view character_map);

/// Prepends `prefix`, unless the text starts with one of `unless`.
NormalizerPtr add_prefix(std::string prefix, std::vector<std::string> unless = {});

NormalizerPtr replace_matches(MatcherPtr matcher, std::string with);
NormalizerPtr strip_white_space(bool left, bool right);
NormalizerPtr map_characters(CharacterMapping mapping);
NormalizerPtr surround_with_spaces(const CharacterSet& characters);

/// Maps each byte through kByteToUnicode.
NormalizerPtr to_byte_level();

/// Inserts a space before a word character that follows neither a word character nor a space.
NormalizerPtr space_before_words(const CharacterSet& word_characters);

}  // namespace tokenmill
