#include "curate/words/word_splitter.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "core/hash.hpp"
#include "core/utf8.hpp"

namespace tokenmill {
namespace {

enum CharacterKind : uint8_t { kSeparator, kLetter, kDigit, kWholeWord, kSkipped };

constexpr uint64_t kWordBase = 0xD6E8FEB86659FD93;
constexpr uint32_t kPendingBytes = 0xFFFFFF;
constexpr uint32_t kInNumber = kPendingBytes + 1;

uint64_t hash_of_character(char32_t character) { return mix_bits(character + kWordBase); }

void end_word(SplitText& out) {
  if (out.tail != 0) out.inner.push_back(std::exchange(out.tail, 0));
  out.has_break = true;
}

void extend_word(char32_t character, SplitText& out) {
  uint64_t& word = out.has_break ? out.tail : out.head;
  word = word * kWordBase + hash_of_character(character);
  if (!out.has_break) out.scale *= kWordBase;
}

}  // namespace

WordSplitter::WordSplitter(bool folds_numbers)
    : folds_numbers_(folds_numbers),
      compatible_(named_mapping("compatible v1")),
      lowercase_(named_mapping("lowercase v1")) {
  compatible_.merge(named_mapping("canonical v1"));
  const auto set = [](std::string_view name) { return CharacterSet::named(name); };
  kinds_.assign(set("L") | set("N") | set("Mc"), kLetter);
  for (const char* script : {"Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar"}) {
    kinds_.assign(set(script), kWholeWord);
  }
  kinds_.assign(set("P") | set("S"), kSeparator);
  kinds_.assign(set("Nd"), kDigit);
  kinds_.assign(set("Mn") | set("Me") | set("Cf"), kSkipped);
  kinds_.assign(U'\u200B', kSeparator);  // The zero width space.
  // Upper case loses these distinctions.
  lowercase_[U'ß'] = lowercase_[U'ẞ'] = U"ss";
  lowercase_[U'ς'] = U"σ";
  lowercase_[U'ı'] = U"i";
  for (const CharacterMapping* mapping : {&compatible_, &lowercase_}) {
    for (const auto& [character, replacement] : *mapping) is_mapped_.assign(character, 1);
  }
}

void WordSplitter::add_folded(char32_t character, SplitText& out) const {
  const uint8_t kind = kinds_[character];
  if (kind == kSkipped) return;
  if (kind == kDigit && folds_numbers_) {
    if (std::exchange(out.state, kInNumber) != kInNumber) extend_word(U'0', out);
    return;
  }
  out.state = 0;
  if (kind == kLetter || kind == kDigit) return extend_word(character, out);
  end_word(out);
  if (kind == kWholeWord) out.inner.push_back(hash_of_character(character));
}

void WordSplitter::add_character(char32_t character, SplitText& out) const {
  // A Hangul syllable decomposes by arithmetic, into a lead, a vowel and perhaps a tail.
  if (character >= 0xAC00 && character <= 0xD7A3) {
    const char32_t number = character - 0xAC00;
    add_folded(0x1100 + number / 588, out);
    add_folded(0x1161 + number % 588 / 28, out);
    if (number % 28 != 0) add_folded(0x11A7 + number % 28, out);
    return;
  }
  if (is_mapped_[character] == 0) return add_folded(character, out);
  const auto mapped = [](const CharacterMapping& mapping, const char32_t& from) {
    const auto found = mapping.find(from);
    return found == mapping.end() ? std::u32string_view(&from, 1) : found->second;
  };
  for (const char32_t& part : mapped(compatible_, character)) {
    for (const char32_t lower : mapped(lowercase_, part)) add_folded(lower, out);
  }
}

void WordSplitter::split(uint32_t state, std::string_view bytes, SplitText& out) const {
  out.scale = 1;
  out.head = out.tail = 0;
  out.has_break = false;
  out.inner.clear();
  out.state = state & kInNumber;
  std::string joined;
  for (state &= kPendingBytes; state != 0; state >>= 8U) joined += static_cast<char>(state);
  if (!joined.empty()) bytes = joined += bytes;

  while (!bytes.empty()) {
    const size_t length = character_length(bytes.front());
    const std::string_view own = bytes.substr(0, length);
    if (is_continuation(own.front()) || !std::ranges::all_of(own.substr(1), is_continuation)) {
      add_folded(U' ', out);
      bytes.remove_prefix(1);
    } else if (own.size() < length) {
      for (size_t i = 0; i < own.size(); ++i)
        out.state |= uint32_t{static_cast<uint8_t>(own[i])} << (8 * i);
      return;
    } else {
      const char32_t character = take_character(bytes);
      add_character(length == 1 || is_valid_utf8(own) ? character : U' ', out);
    }
  }
}

void WordSplitter::append_words(std::string_view text, std::vector<uint64_t>& words) const {
  SplitText split_text;
  split(0, text, split_text);
  if (split_text.head != 0) words.push_back(split_text.head);
  words.insert(words.end(), split_text.inner.begin(), split_text.inner.end());
  if (split_text.tail != 0) words.push_back(split_text.tail);
}

}  // namespace tokenmill
