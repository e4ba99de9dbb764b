#pragma once

// Unicode as the reference libraries see it. scripts/unicode_tables says what each table holds.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace tokenmill {

/// tokenizers 1.0 changed its Unicode version for normalization, lowercasing, digits and
/// punctuation.
enum class TableSet : uint8_t { tokenizers_0, tokenizers_1 };

/// The name of one of those tables in a set.
inline std::string table_name(const std::string& name, TableSet tables) {
  return tables == TableSet::tokenizers_1 ? name + " v1" : name;
}

/// A set of code points, stored as an inversion list: the start and end of each range, in order.
class CharacterSet {
 public:
  CharacterSet() = default;
  explicit CharacterSet(std::u32string edges) : edges_(std::move(edges)) {}

  /// The characters of a UTF-8 string.
  static CharacterSet of(std::string_view characters);

  /// A generated set, or a whole general category such as "L". Empty if the name is unknown. Only
  /// the names of Unicode properties start with a capital letter.
  static CharacterSet named(std::string_view name);

  [[nodiscard]] const std::u32string& edges() const { return edges_; }

  [[nodiscard]] bool has(char32_t character) const {
    return (std::upper_bound(edges_.begin(), edges_.end(), character) - edges_.begin()) % 2 == 1;
  }

  CharacterSet operator|(const CharacterSet& other) const;

 private:
  std::u32string edges_;
};

/// The length in bytes of the longest prefix or suffix of `text` made of these characters.
size_t leading_run(std::string_view text, const CharacterSet& characters);
size_t trailing_run(std::string_view text, const CharacterSet& characters);

using CharacterMapping = std::unordered_map<char32_t, std::u32string_view>;

CharacterMapping named_mapping(std::string_view name);

}  // namespace tokenmill
