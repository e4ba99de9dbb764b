#include "tokenizer/unicode/tables.hpp"

#include <array>
#include <utility>

#include "core/utf8.hpp"

namespace tokenmill {
namespace {

using std::string_view_literals::operator""sv;  // NOLINT(misc-unused-using-decls)

struct GeneratedTable {
  std::string_view name;
  std::u32string_view numbers;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverlength-strings"
constexpr auto kGeneratedTables = std::to_array<GeneratedTable>({
#include "tokenizer/unicode/generated_tables.inc"
#include "tokenizer/unicode/generated_tables_v1.inc"
});
#pragma GCC diagnostic pop

}  // namespace

CharacterSet CharacterSet::of(std::string_view characters) {
  CharacterSet set;
  while (!characters.empty()) {
    const char32_t character = take_character(characters);
    set = set | CharacterSet({character, static_cast<char32_t>(character + 1)});
  }
  return set;
}

CharacterSet CharacterSet::named(std::string_view name) {
  CharacterSet set;
  for (const GeneratedTable& table : kGeneratedTables) {
    if (table.name == name || (table.name.size() == 2 && table.name.substr(0, 1) == name)) {
      set = set | CharacterSet(std::u32string(table.numbers));
    }
  }
  return set;
}

CharacterSet CharacterSet::operator|(const CharacterSet& other) const {
  std::u32string united;
  for (size_t i = 0, j = 0; i < edges_.size() || j < other.edges_.size();) {
    const bool own = j == other.edges_.size() || (i < edges_.size() && edges_[i] < other.edges_[j]);
    const char32_t* range = own ? &edges_[i] : &other.edges_[j];
    (own ? i : j) += 2;
    if (!united.empty() && range[0] <= united.back()) {
      united.back() = std::max(united.back(), range[1]);
    } else {
      united.append(range, 2);
    }
  }
  return CharacterSet(std::move(united));
}

size_t leading_run(std::string_view text, const CharacterSet& characters) {
  size_t length = 0;
  for (auto rest = text; !rest.empty() && characters.has(take_character(rest));) {
    length = text.size() - rest.size();
  }
  return length;
}

size_t trailing_run(std::string_view text, const CharacterSet& characters) {
  size_t length = 0;
  for (auto rest = text; !rest.empty() && characters.has(take_last_character(rest));) {
    length = text.size() - rest.size();
  }
  return length;
}

// Each row is a character, the length of its replacement, and the replacement.
CharacterMapping named_mapping(std::string_view name) {
  CharacterMapping mapping;
  for (const GeneratedTable& table : kGeneratedTables) {
    if (table.name != name) continue;
    for (auto rows = table.numbers; !rows.empty(); rows.remove_prefix(2 + rows[1])) {
      mapping.emplace(rows[0], rows.substr(2, rows[1]));
    }
  }
  return mapping;
}

}  // namespace tokenmill
