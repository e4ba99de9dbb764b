#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tokenizer/pair_set.hpp"

namespace tokenmill {

/// SentencePiece's precompiled_charsmap: the size of a trie, the trie as a darts-clone double
/// array, then the NUL-terminated replacements. Unlike the library, this class checks every index.
class CharacterMap {
 public:
  struct Rule {
    size_t length = 0;  // Zero if no rule applies.
    std::string_view replacement;
  };

  /// `bytes` may be empty, for no rules.
  explicit CharacterMap(std::string_view bytes);

  [[nodiscard]] bool empty() const { return units_.empty(); }

  enum class Prefer : uint8_t { longest, shortest };

  /// A rule that matches the start of `text`.
  [[nodiscard]] Rule match(std::string_view text, Prefer prefer) const;

  /// Adds the first two bytes of every rule to `starts`.
  void add_starts_to(PairSet& starts) const;

 private:
  struct Node {
    size_t children;
    bool ends_rule;
  };

  [[nodiscard]] uint32_t unit(size_t index) const;
  [[nodiscard]] Node root() const;
  [[nodiscard]] std::optional<Node> child(Node parent, char byte) const;

  std::string units_;
  std::string replacements_;
};

}  // namespace tokenmill
