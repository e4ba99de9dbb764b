#include "tokenizer/unicode/graphemes.hpp"

#include "core/utf8.hpp"

namespace tokenmill {
namespace {

enum GraphemeRole : uint8_t {
  kLone,
  kControl,
  kPrefix,
  kAttached,
  kLead,
  kVowel,
  kTail,
  kPicture,
  kConsonant
};

}  // namespace

Graphemes::Graphemes() {
  uint8_t role = kLone;
  for (const std::string name :
       {"control", "prefix", "attached", "lead", "vowel", "tail", "picture", "consonant"}) {
    roles_.assign(CharacterSet::named("grapheme " + name), ++role);
  }
}

bool Graphemes::is_boundary(std::string_view text, size_t at) const {
  if (at == 0 || at == text.size()) return true;
  if (text[at - 1] == '\r' && text[at] == '\n') return false;
  std::string_view before = text.substr(0, at);
  std::string_view after = text.substr(at);
  const char32_t next = take_character(after);
  const uint8_t left = roles_[take_last_character(before)];
  const uint8_t right = roles_[next];
  if (left == kControl || right == kControl) return true;
  if (left == kPrefix || right == kAttached) return false;
  if (right == kConsonant) return !ends_in_linked_consonant(text.substr(0, at));
  if (right == kPicture) return !ends_in_joined_picture(text.substr(0, at));

  // A precomposed Hangul syllable has the role of its last jamo on its right, and of a lead on its
  // left.
  const uint8_t start = next >= U'가' && next <= U'힣' ? uint8_t{kLead} : right;
  if (left == kLead) return start != kLead && start != kVowel;
  if (left == kVowel) return start != kVowel && start != kTail;
  return left != kTail || start != kTail;
}

bool Graphemes::ends_in_linked_consonant(std::string_view text) const {
  for (bool linked = false; !text.empty();) {
    const char32_t character = take_last_character(text);
    if (!in_conjunct_.has(character)) return linked && roles_[character] == kConsonant;
    linked = linked || linkers_.has(character);
  }
  return false;
}

bool Graphemes::ends_in_joined_picture(std::string_view text) const {
  if (take_last_character(text) != U'\u200D') return false;
  while (!text.empty()) {
    const char32_t character = take_last_character(text);
    if (!in_picture_.has(character)) return roles_[character] == kPicture;
  }
  return false;
}

}  // namespace tokenmill
