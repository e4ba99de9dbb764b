#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tokenmill {

/// A model's normalization rules, read in place: the size of a trie, the trie as a darts-clone
/// double array, then the replacements with a NUL after each. The library trusts the indices in
/// it; here each is checked.
class CharacterMap {
 public:
  struct Rule {
    size_t length = 0;  // Zero if no rule applies.
    std::string_view replacement;
  };

  /// `bytes` may be empty, for no rules.
  explicit CharacterMap(std::string_view bytes);

  [[nodiscard]] bool empty() const { return units_.empty(); }

  /// The longest rule that matches the start of `text`.
  [[nodiscard]] Rule match(std::string_view text) const;

  /// Whether some rule matches the start of a text that starts with these two bytes.
  [[nodiscard]] bool may_match(char first, char second) const;

 private:
  struct Node {
    size_t children;
    bool ends_rule;
  };

  [[nodiscard]] uint32_t unit(size_t index) const;
  [[nodiscard]] Node root() const;
  [[nodiscard]] std::optional<Node> child(Node parent, char byte) const;

  std::string_view units_;
  std::string_view replacements_;
};

}  // namespace tokenmill
