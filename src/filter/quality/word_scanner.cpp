// The filters' thresholds were tuned on spaCy's tokens. This scanner splits at white space, takes
// marks off both ends of each run, and then splits at some marks inside it.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "filter/quality/words.hpp"

namespace tokenmill {
namespace {

using Class = CharacterClasses::Class;

// Their full stop belongs to them. Sorted.
constexpr auto kAbbreviations = std::to_array<std::string_view>(
    {"Apr", "Aug", "Bros", "Co",     "Corp", "Dec", "Dr", "Feb", "Gen", "Gov", "Inc",
     "Jan", "Jr",  "Ltd",  "Messrs", "Mr",   "Mrs", "Ms", "Mt",  "Nov", "Oct", "Prof",
     "Rep", "Rev", "Sen",  "Sept",   "St",   "a.m", "co", "e.g", "i.e", "p.m", "vs"});

constexpr bool is_decimal(char32_t character) { return character >= '0' && character <= '9'; }

char32_t first_of(std::string_view text) { return text.empty() ? 0 : take_character(text); }
char32_t last_of(std::string_view text) { return text.empty() ? 0 : take_last_character(text); }

bool is_abbreviation(std::string_view word) {
  if (word.size() == 1) return (word[0] | 0x20) >= 'a' && (word[0] | 0x20) <= 'z';
  return word.size() <= 6 && std::ranges::binary_search(kAbbreviations, word);
}

// The length of an apostrophe and `letters` at the end of a longer `word`, or zero.
size_t clitic_length(std::string_view word, std::string_view letters) {
  if (!word.ends_with(letters)) return 0;
  word.remove_suffix(letters.size());
  for (const std::string_view apostrophe : {"'", "’"}) {
    if (word.size() > apostrophe.size() && word.ends_with(apostrophe)) {
      return apostrophe.size() + letters.size();
    }
  }
  return 0;
}

// "do" and "n't", "we" and "'ll".
size_t contraction_length(std::string_view word) {
  if (const size_t length = clitic_length(word, "t")) {
    return word.size() > length + 1 && word[word.size() - length - 1] == 'n' ? length + 1 : 0;
  }
  for (const std::string_view letters : {"ll", "ve", "re", "d", "m"}) {
    const size_t length = clitic_length(word, letters);
    if (length > 0 && word.size() - length <= 5) return length;  // "unmention'd" is one token.
  }
  return 0;
}

size_t leading_run_of(std::string_view text, char byte) {
  return std::min(text.find_first_not_of(byte), text.size());
}

// Splits one run of characters that has no white space.
class RunSplitter {
 public:
  explicit RunSplitter(Words& words) : words_(words) {}

  void split(std::string_view run) {
    while (const size_t length = prefix_length(run)) take(run, length);
    std::string_view core = run;
    while (const size_t length = suffix_length(core)) core.remove_suffix(length);
    std::string_view marks = run.substr(core.size());
    if (!core.empty()) split_core(core);
    while (!marks.empty()) {
      size_t length = std::max(character_length(marks[0]), leading_run_of(marks, '.'));
      if (marks.substr(length).starts_with('s')) ++length;
      take(marks, length);
    }
  }

 private:
  void take(std::string_view& text, size_t length) {
    words_.add(text.substr(0, length));
    text.remove_prefix(length);
  }

  [[nodiscard]] bool is(char32_t character, unsigned any_of) const {
    return classes_.is(character, any_of);
  }
  [[nodiscard]] bool is_lower(char32_t character) const {
    return (classes_.of(character) & (Class::kLetter | Class::kUpper)) == Class::kLetter;
  }

  [[nodiscard]] size_t prefix_length(std::string_view run) const {
    if (run.starts_with("..")) return leading_run_of(run, '.');
    const char32_t first = first_of(run);
    if (is(first, Class::kLetter)) return 0;
    const bool is_sign = std::u32string_view(U"$£€¥§%=").find(first) != std::u32string_view::npos ||
                         (first == '+' && !is_decimal(first_of(run.substr(1))));
    return is_sign || is(first, Class::kEdgeMark) ? character_length(run[0]) : 0;
  }

  [[nodiscard]] size_t suffix_length(std::string_view run) const {
    if (run.empty()) return 0;
    std::string_view rest = run;
    const char32_t last = take_last_character(rest);
    const size_t length = run.size() - rest.size();
    if (last == 's') return clitic_length(run, "s");
    if (is(last, Class::kEdgeMark)) return length;
    const char32_t before = last_of(rest);
    if (last != '.') {
      return is_decimal(before) &&
                     std::u32string_view(U"%+$£€").find(last) != std::u32string_view::npos
                 ? length
                 : 0;
    }
    if (before == '.') return run.size() - (run.find_last_not_of('.') + 1);
    if (is(before, Class::kUpper)) {  // "NATO." loses its full stop, and "U.S." does not.
      take_last_character(rest);
      return is(last_of(rest), Class::kUpper) ? 1 : 0;
    }
    const bool can_end = is(before, Class::kLetter | Class::kEdgeMark) || is_decimal(before) ||
                         before == '%' || before == '-';
    return can_end && !is_abbreviation(rest) ? 1 : 0;
  }

  // The length of the mark at the start of `rest`, if it is a token inside a run.
  [[nodiscard]] size_t infix_length(char32_t before, std::string_view rest) const {
    if (rest.starts_with("..")) return leading_run_of(rest, '.');
    const char32_t mark = first_of(rest);
    size_t length = character_length(rest[0]);
    if (is(mark, Class::kLoneMark)) return length;
    if (mark == '-') length = leading_run_of(rest.substr(0, 3), '-');
    const char32_t after = first_of(rest.substr(length));
    bool splits = false;
    if (mark == '.') {
      splits = (is_lower(before) || is(before, Class::kQuote)) &&
               is(after, Class::kUpper | Class::kQuote);
    } else if (mark == ',') {
      splits = is(before, Class::kLetter) && is(after, Class::kLetter);
    } else if (is(after, Class::kLetter)) {
      splits = (is(before, Class::kLetter) || is_decimal(before)) &&
               std::u32string_view(U"-–—~:<>=/").find(mark) != std::u32string_view::npos;
    } else {
      splits = is_decimal(before) && is_decimal(after) &&
               std::u32string_view(U"+-*^").find(mark) != std::u32string_view::npos;
    }
    return splits ? length : 0;
  }

  void split_core(std::string_view core) {
    if (core.starts_with("http") || core.starts_with("www.")) return words_.add(core);
    char32_t before = 0;
    bool has_apostrophe = false;
    for (std::string_view rest = core; !rest.empty();) {
      const std::string_view here = rest;
      const char32_t character = take_character(rest);
      const size_t length = is(character, Class::kLetter) ? 0 : infix_length(before, here);
      has_apostrophe = has_apostrophe || character == '\'' || character == U'’';
      before = character;
      if (length == 0) continue;
      if (here.size() < core.size()) take(core, core.size() - here.size());
      take(core, length);
      rest = core;
    }
    if (const size_t length = has_apostrophe ? contraction_length(core) : 0) {
      take(core, core.size() - length);
    }
    if (!core.empty()) words_.add(core);
  }

  const CharacterClasses& classes_ = CharacterClasses::get();
  Words& words_;
};

// The number of ASCII letters with which the 16 bytes at `text` start. In each byte of a 64-bit
// word, with its case bit set, the top bit of two sums tells whether it lies from 'a' to 'z'.
size_t leading_letters(const char* text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto in_word = [](const char* bytes) {
    uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof(word));
    const uint64_t lower = (word | 0x20 * kOnes) & 0x7F * kOnes;
    const uint64_t letters =
        (lower + (0x80 - 'a') * kOnes) & ~(lower + (0x7F - 'z') * kOnes) & ~word;
    return static_cast<size_t>(std::countr_zero(~letters & 0x80 * kOnes)) / 8;
  };
  const size_t first = in_word(text);
  return first + (in_word(text + 8) & -(first / 8));
}

// Takes the plain words at the start of `text`, with a comma or the like after them, and returns
// the rest. That is nine tokens in ten of English. RunSplitter would split them in the same way.
std::string_view take_plain_words(std::string_view text, Words& words) {
  const auto is_gap = [](char byte) { return byte == ' ' || byte == '\n'; };
  const char* at = text.data();
  const char* const end = at + text.size();
  while (end - at >= static_cast<ptrdiff_t>(Words::kPadding + 2)) {
    const size_t size = leading_letters(at);
    const char next = at[size];
    if (is_gap(next)) {
      if (size > 0) words.add_letters(at, size);
      at += size + 1;
    } else if ((next == ',' || next == ';' ||
                (next == '.' && size > 2 && at[0] >= 'a' && at[size - 1] >= 'a')) &&
               size > 0 && is_gap(at[size + 1])) {
      words.add_letters(at, size);
      words.add_symbol(next);
      at += size + 2;
    } else {
      break;
    }
  }
  return {at, end};
}

}  // namespace

void scan_words(std::string_view text, Words& words) {
  const CharacterClasses& classes = CharacterClasses::get();
  RunSplitter splitter(words);
  while (!(text = take_plain_words(text, words)).empty()) {
    std::string_view rest = text;
    size_t size = 0;
    while (!rest.empty() && !classes.is(take_character(rest), Class::kSpace))
      size = text.size() - rest.size();
    if (size > 0) splitter.split(text.substr(0, size));
    text = rest;
  }
}

}  // namespace tokenmill
