// NFC, NFD, NFKC and NFKD with the reference's own tables. A Unicode library with tables of another
// version would reorder and decompose other characters than the reference does.

#include <algorithm>
#include <span>
#include <unordered_map>

#include "core/utf8.hpp"
#include "tokenizer/normalize/normalizer.hpp"
#include "tokenizer/pair_set.hpp"
#include "tokenizer/unicode/code_point_table.hpp"

namespace tokenmill {
namespace {

// A Hangul syllable's code point is computed from its lead, vowel and tail. Tail 0 means no tail.
constexpr char32_t kFirstSyllable = 0xAC00;
constexpr char32_t kFirstLead = 0x1100;
constexpr char32_t kFirstVowel = 0x1161;
constexpr char32_t kNoTail = 0x11A7;
constexpr char32_t kLeads = 19;
constexpr char32_t kVowels = 21;
constexpr char32_t kTails = 28;
constexpr char32_t kSyllables = kLeads * kVowels * kTails;

class UnicodeNormalizer final : public Normalizer {
 public:
  UnicodeNormalizer(bool compatible, bool composes, TableSet tables) : composes_(composes) {
    const auto mapping_if = [&](bool wanted, const std::string& name) {
      return wanted ? named_mapping(table_name(name, tables)) : CharacterMapping();
    };
    parts_ = mapping_if(true, "canonical");
    for (const auto& [mark, rank] : mapping_if(true, "mark order")) {
      order_.assign(mark, static_cast<uint8_t>(rank[0]));
      set_role(mark, kOrdered);
    }
    const CharacterMapping composites = mapping_if(composes, "composed of");
    for (const auto& [composite, pair] : composites) {
      composite_of_[pair_key(pair[0], pair[1])] = composite;
      set_role(pair[1], kCombining);
    }
    const CharacterSet hangul(
        composes ? std::u32string{kFirstVowel, kFirstVowel + kVowels, kNoTail + 1, kNoTail + kTails}
                 : std::u32string{kFirstSyllable, kFirstSyllable + kSyllables});
    roles_.assign(hangul, composes ? kCombining : kChanges);
    starts_.add(hangul);

    const CharacterMapping wider = mapping_if(compatible, "compatible");
    for (const auto& [character, parts] : wider) parts_[character] = parts;
    for (const auto& [character, parts] : parts_) {
      const bool combines = roles_[parts[0]] >= kCombining;
      if (!combines && composites.contains(character) && !wider.contains(character)) continue;
      set_role(character, combines ? kCombining : kChanges);
    }
  }

  // Only a combining character interacts with the character before it. Each character is therefore
  // normalized together with the combining characters after it. A stable character with none is
  // skipped.
  std::string_view apply(std::string_view text, Scratch& out, Workspace& work) const override {
    Editor editor(text, out);
    for (size_t at = 0; (at = starts_.find(work.kernels, text, at)) < text.size();) {
      std::string_view rest = text.substr(at);
      const uint8_t role = roles_[take_character(rest)];
      const size_t begin = role >= kCombining && at > 0 ? character_start(text, at - 1) : at;
      at = text.size() - rest.size();
      if (role == kStable) continue;
      const size_t first_end = at;
      while (!rest.empty() && roles_[take_character(rest)] >= kCombining)
        at = text.size() - rest.size();
      if (role == kOrdered && at == first_end) continue;
      const std::span<Unit> units = normalize(text.substr(begin, at - begin), work.spare);
      editor.rewrite(begin, at);
      for (const Unit unit : units) out.keep(put_utf8(character_in(unit), out.reserve(4)));
    }
    return editor.result();
  }

 private:
  // Combining class, position and code point, from high bits to low, so that sorting is stable.
  using Unit = uint64_t;
  static char32_t character_in(Unit unit) { return unit & 0x1FFFFFU; }
  static uint64_t class_in(Unit unit) { return unit >> 56U; }
  static uint64_t pair_key(char32_t a, char32_t b) { return uint64_t{a} << 32U | b; }

  // kOrdered is a mark that only takes part in ordering, such as a virama. Alone, it stays.
  enum Role : uint8_t { kStable, kChanges, kCombining, kOrdered };

  void set_role(char32_t character, Role role) {
    roles_.assign(character, role);
    starts_.add(encode_utf8(character));
  }

  std::span<Unit> normalize(std::string_view run, Scratch& scratch) const {
    size_t count = 0;
    for (auto rest = run; !rest.empty();)
      decompose(take_character(rest), [&](char32_t) { ++count; });
    scratch.clear();
    const std::span units(scratch.reserve<Unit>(count), count);
    for (uint64_t place = 0; !run.empty();) {
      decompose(take_character(run), [&](char32_t character) {
        units[place] = uint64_t{order_[character]} << 56U | place << 21U | character;
        ++place;
      });
    }
    for (auto marks = units.begin(); marks != units.end();) {
      const auto end = std::find_if(marks, units.end(), [](Unit u) { return class_in(u) == 0; });
      std::sort(marks, end);
      marks = end == units.end() ? end : end + 1;
    }
    return composes_ ? compose(units) : units;
  }

  template <class Push>
  void decompose(char32_t character, Push push) const {
    if (const char32_t syllable = character - kFirstSyllable; syllable < kSyllables) {
      push(kFirstLead + syllable / kTails / kVowels);
      push(kFirstVowel + syllable / kTails % kVowels);
      if (syllable % kTails != 0) push(kNoTail + syllable % kTails);
    } else if (const auto found = parts_.find(character); found != parts_.end()) {
      for (const char32_t part : found->second) push(part);
    } else {
      push(character);
    }
  }

  // A character composes with the last starter unless one of an equal or higher class lies between.
  [[nodiscard]] std::span<Unit> compose(std::span<Unit> units) const {
    Unit* starter = nullptr;
    size_t kept = 0;
    for (const Unit unit : units) {
      if (starter != nullptr &&
          (starter == &units[kept - 1] || class_in(units[kept - 1]) < class_in(unit))) {
        if (const char32_t joined = composite(character_in(*starter), character_in(unit))) {
          *starter = joined;
          continue;
        }
      }
      if (class_in(unit) == 0) starter = &units[kept];
      units[kept++] = unit;
    }
    return units.first(kept);
  }

  // Zero if there is none.
  [[nodiscard]] char32_t composite(char32_t first, char32_t second) const {
    if (first - kFirstLead < kLeads && second - kFirstVowel < kVowels) {
      return kFirstSyllable + ((first - kFirstLead) * kVowels + second - kFirstVowel) * kTails;
    }
    if (first - kFirstSyllable < kSyllables && (first - kFirstSyllable) % kTails == 0 &&
        second > kNoTail && second < kNoTail + kTails) {
      return first + second - kNoTail;
    }
    const auto found = composite_of_.find(pair_key(first, second));
    return found == composite_of_.end() ? 0 : found->second;
  }

  bool composes_;
  CharacterMapping parts_;
  std::unordered_map<uint64_t, char32_t> composite_of_;
  CodePointTable order_;
  CodePointTable roles_;
  PairSet starts_;
};

}  // namespace

NormalizerPtr to_normal_form(NormalForm form, TableSet tables) {
  return std::make_unique<UnicodeNormalizer>(form == NormalForm::nfkd || form == NormalForm::nfkc,
                                             form == NormalForm::nfc || form == NormalForm::nfkc,
                                             tables);
}

}  // namespace tokenmill
