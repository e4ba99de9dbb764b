#include "tokenizer/model/character_premerger.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>
#include <tuple>

#include "tokenizer/byte_level.hpp"

namespace tokenmill {
namespace {

constexpr char32_t kPremergedCharacters = 0x10000;

// For one side of each symbol: the adjacent bytes that it can merge with, up to a given rank.
class Neighbours {
 public:
  void add(Symbol symbol, uint32_t rank, unsigned char byte) {
    joins_.push_back({symbol, rank, uint64_t{1} << (byte % 64U)});
  }

  void finish() {
    std::sort(joins_.begin(), joins_.end(), is_before);
    for (size_t i = 1; i < joins_.size(); ++i) {
      if (joins_[i].symbol == joins_[i - 1].symbol) joins_[i].bytes |= joins_[i - 1].bytes;
    }
    starts_.resize(joins_.empty() ? 1 : joins_.back().symbol + 2);
    for (const Join& join : joins_) ++starts_[join.symbol + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  [[nodiscard]] uint64_t up_to(Symbol symbol, uint32_t rank) const {
    if (symbol + 1 >= starts_.size()) return 0;
    const auto first = joins_.begin() + starts_[symbol];
    const auto after = std::upper_bound(first, joins_.begin() + starts_[symbol + 1],
                                        Join{symbol, rank, 0}, is_before);
    return after != first ? after[-1].bytes : 0;
  }

 private:
  struct Join {
    Symbol symbol;
    uint32_t rank;
    uint64_t bytes;
  };

  static bool is_before(const Join& a, const Join& b) {
    return std::tie(a.symbol, a.rank) < std::tie(b.symbol, b.rank);
  }

  std::vector<Join> joins_;
  std::vector<uint32_t> starts_;  // Of each symbol's joins.
};

}  // namespace

CharacterPremerger::CharacterPremerger(const Vocabulary& vocabulary,
                                       std::span<const MergeTable::Merge> merges,
                                       const MergeTable& table,
                                       const std::array<Symbol, 256>& bytes)
    : bytes_(bytes), characters_(kPremergedCharacters) {
  constexpr size_t kMaxCharacterBytes = 6;
  Neighbours before;
  Neighbours after;
  for (const MergeTable::Merge& merge : merges) {
    std::string_view left = vocabulary.text(merge.left);
    std::string_view right = vocabulary.text(merge.right);
    const bool is_left_short = left.size() <= kMaxCharacterBytes;
    const bool is_right_short = right.size() <= kMaxCharacterBytes;
    if (left.empty() || right.empty()) continue;
    const unsigned char last = unicode_to_byte(take_last_character(left));
    const unsigned char first = unicode_to_byte(take_character(right));
    if (last >= 0xC0 || is_continuation(static_cast<char>(first))) continue;
    if (first >= 0x80 && is_right_short) before.add(merge.right, merge.rank, last);
    if (last >= 0x80 && is_left_short) after.add(merge.left, merge.rank, first);
  }
  before.finish();
  after.finish();

  for (char32_t character = 0x80; character < kPremergedCharacters; ++character) {
    Premerged& premerged = characters_[character];
    std::array<Symbol, 3>& symbols = premerged.symbols;
    for (const char byte : encode_utf8(character)) {
      symbols[premerged.count++] = bytes[static_cast<unsigned char>(byte)];
    }
    const auto forbid = [&](uint32_t rank) {
      premerged.before |= before.up_to(symbols[0], rank);
      premerged.after |= after.up_to(symbols[premerged.count - 1], rank);
    };
    std::optional<uint32_t> highest;
    while (premerged.count > 1) {
      const MergeTable::Found first = table.find(symbols[0], symbols[1]);
      const MergeTable::Found second =
          table.find(symbols[1], premerged.count > 2 ? symbols[2] : MergeTable::kEdge);
      const uint32_t rank = std::min(first.rank, second.rank);
      if (rank == MergeTable::kNever) break;
      forbid(rank);
      highest = std::max(highest.value_or(0), rank);
      symbols = rank == first.rank ? std::array{first.result, symbols[2], Symbol{}}
                                   : std::array{symbols[0], second.result, Symbol{}};
      --premerged.count;
    }
    if (highest) forbid(*highest);
  }
}

size_t CharacterPremerger::initial_symbols(std::string_view word, Symbol* out) const {
  const auto* const begin = reinterpret_cast<const unsigned char*>(word.data());
  const auto* const end = begin + word.size();
  Symbol* const first = out;
  for (const unsigned char* at = begin; at < end;) {
    if (*at >= 0xC0 && *at < 0xF0) {
      const unsigned char* next = at + 2;
      uint32_t character = (at[0] & 0x1FU) << 6U | (at[1] & 0x3FU);
      if (*at >= 0xE0) character = (character << 6U | (*next++ & 0x3FU)) & 0xFFFFU;
      const Premerged& premerged = characters_[character];
      const uint64_t before = at == begin ? 0 : premerged.before >> (at[-1] % 64U);
      const uint64_t after = next == end ? 0 : premerged.after >> (*next % 64U);
      if (((before | after) & 1U) == 0) {
        std::memcpy(out, premerged.symbols.data(), sizeof(premerged.symbols));
        out += premerged.count;
        at = next;
        continue;
      }
    }
    *out++ = bytes_[*at++];
  }
  return static_cast<size_t>(out - first);
}

}  // namespace tokenmill
