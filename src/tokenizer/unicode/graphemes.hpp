#pragma once

#include <cstddef>
#include <string_view>

#include "tokenizer/unicode/code_point_table.hpp"

namespace tokenmill {

/// The extended grapheme clusters of UAX #29, except that the two halves of a flag are not joined.
/// The only caller needs just the clusters shorter than six bytes.
class Graphemes {
 public:
  Graphemes();

  /// Whether a cluster starts or ends at `at`, which must be a boundary of characters.
  [[nodiscard]] bool is_boundary(std::string_view text, size_t at) const;

 private:
  [[nodiscard]] bool ends_in_linked_consonant(std::string_view text) const;
  [[nodiscard]] bool ends_in_joined_picture(std::string_view text) const;

  CodePointTable roles_;
  CharacterSet in_picture_ = CharacterSet::named("grapheme in picture");
  CharacterSet in_conjunct_ = CharacterSet::named("grapheme in conjunct");
  CharacterSet linkers_ = CharacterSet::named("grapheme linker");
};

}  // namespace tokenmill
