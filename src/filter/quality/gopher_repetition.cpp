// Counting n-grams exactly takes nine passes with a hash table. Most texts are far below the
// thresholds, so each count is first bounded from above by a pass that has no branch and compares
// no bytes. Only a text whose bound is over the threshold is counted exactly.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "filter/quality/filters.hpp"

namespace tokenmill {
namespace {

constexpr std::array kTopGramRules{Drop("top_2_gram"), Drop("top_3_gram"), Drop("top_4_gram")};
constexpr std::array kRepeatedGramRules{
    Drop("duplicated_5_n_grams"), Drop("duplicated_6_n_grams"), Drop("duplicated_7_n_grams"),
    Drop("duplicated_8_n_grams"), Drop("duplicated_9_n_grams"), Drop("duplicated_10_n_grams")};

struct Repeats {
  size_t pieces = 0;
  size_t repeated = 0;
  size_t repeated_length = 0;
};

// Of the pieces between runs of line ends that start with `separator`.
Repeats repeats_between(std::string_view separator, std::string_view text,
                        std::span<uint64_t> table) {
  SpanSet seen(text.data(), table);
  Repeats repeats;
  for (;;) {
    const std::string_view piece = text.substr(0, text.find(separator));
    ++repeats.pieces;
    if (!seen.insert(piece)) {
      ++repeats.repeated;
      repeats.repeated_length += count_code_points(piece);
    }
    if (piece.size() == text.size()) return repeats;
    text.remove_prefix(std::min(text.find_first_not_of('\n', piece.size()), text.size()));
  }
}

// A hash of the length and of up to eight bytes at each end. Equal runs have equal hashes, which is
// all that a bound needs. Its high bits are the good ones.
uint64_t rough_hash(std::string_view run) {
  static_assert(Words::kPadding >= sizeof(uint64_t));
  uint64_t head = 0;
  uint64_t tail = 0;
  std::memcpy(&head, run.data(), sizeof(head));
  std::memcpy(&tail, run.data() + run.size() - sizeof(tail), sizeof(tail));
  const size_t outside = 8 * (8 - std::min<size_t>(run.size(), 8));  // Bits of the neighbours.
  const uint64_t mixed = (head << outside) * 0x9E3779B97F4A7C15 + (tail >> outside) + run.size();
  return (mixed ^ (mixed >> 32U)) * 0xBF58476D1CE4E5B9;
}

// All occurrences of a 2-, 3- or 4-gram start with the same two tokens. So they add to the same
// counter, each at least its length.
size_t bound_on_top_grams(const Words& words) {
  constexpr unsigned kBits = 9;
  std::array<size_t, size_t{1} << kBits> counters{};
  for (size_t i = 0; i + 2 <= words.size(); ++i) {
    counters[rough_hash(words.joined(i, 2)) >> (64 - kBits)] +=
        words.joined(i, std::min<size_t>(4, words.size() - i)).size() + 3;
  }
  return std::ranges::max(counters);
}

// The length, with spaces, of all occurrences of the commonest n-gram. Of several, the first
// counts.
size_t top_gram_length(const Words& words, size_t n, std::span<uint64_t> table) {
  const auto is_same = [&](size_t a, size_t b) {
    for (size_t i = 0; i < n; ++i) {
      if (words.joined(a + i) != words.joined(b + i)) return false;
    }
    return true;
  };
  // An entry is a count above the complement of a position, so the greatest is the one wanted.
  const auto position_in = [](uint64_t entry) { return size_t{~entry & UINT32_MAX}; };
  uint64_t top = 0;
  for (size_t i = 0; i + n <= words.size(); ++i) {
    const size_t mask = table.size() - 1;
    size_t slot = hash_bytes(words.joined(i, n)) & mask;
    while (table[slot] != 0 && !is_same(position_in(table[slot]), i)) slot = (slot + 1) & mask;
    if (table[slot] == 0) table[slot] = ~i & UINT32_MAX;
    table[slot] += uint64_t{1} << 32U;
    top = std::max(top, table[slot]);
  }
  if (top == 0) return 0;
  return (count_code_points(words.joined(position_in(top), n)) + n - 1) * (top >> 32U);
}

// The bytes of all n-grams that a Bloom filter may have seen before. Each sets three bits of a
// word.
size_t bound_on_repeated_grams(const Words& words, size_t n, std::span<uint64_t> table) {
  const auto bit = [](uint64_t hash) { return uint64_t{1} << (hash % 64); };
  const size_t mask = table.size() - 1;
  size_t bytes = 0;
  for (size_t i = 0, count = words.size(); i + n <= count; ++i) {
    const std::string_view gram = words.joined(i, n);
    const uint64_t hash = rough_hash(gram);
    const uint64_t bits = bit(hash >> 58U) | bit(hash >> 52U) | bit(hash >> 46U);
    uint64_t& word = table[(hash >> 20U) & mask];
    bytes += (word & bits) == bits ? gram.size() : 0;
    word |= bits;
  }
  return bytes;
}

// The tokens are joined with no spaces, and the scan jumps over an n-gram that it has seen.
size_t repeated_grams_length(const Words& words, size_t n, std::span<uint64_t> table) {
  SpanSet seen(words.joined(0, 0).data(), table);
  size_t length = 0;
  for (size_t i = 0; i + n <= words.size();) {
    const std::string_view gram = words.joined(i, n);
    const bool is_new = seen.insert(gram);
    if (!is_new) length += count_code_points(gram);
    i += is_new ? 1 : n;
  }
  return length;
}

}  // namespace

std::optional<Drop> gopher_repetition(FilterScratch& page, const QualityRules& rules) {
  const std::string_view text = page.text();
  if (text.empty()) return Drop("empty");
  const auto is_too_much = [&](size_t length, Drop rule) {
    return ratio_of(length, page.length()) > rules.threshold(rule);
  };
  const size_t max_lines = count_byte(text, '\n') + 1;
  const auto judge_pieces = [&](std::string_view separator, std::string_view pieces, Drop by_count,
                                Drop by_length) -> std::optional<Drop> {
    const Repeats repeats = repeats_between(separator, pieces, page.table_for(max_lines));
    if (ratio_of(repeats.repeated, repeats.pieces) > rules.threshold(by_count)) return by_count;
    return is_too_much(repeats.repeated_length, by_length) ? std::optional(by_length)
                                                           : std::nullopt;
  };
  const CharacterClasses& classes = CharacterClasses::get();
  if (const auto drop = judge_pieces("\n\n", classes.strip_end(classes.strip_start(text)),
                                     Drop("dup_para_frac"), Drop("dup_para_char_frac"))) {
    return drop;
  }
  if (const auto drop =
          judge_pieces("\n", text, Drop("dup_line_frac"), Drop("dup_line_char_frac"))) {
    return drop;
  }

  const Words& words = page.words();
  const size_t top_bound = bound_on_top_grams(words);
  size_t n = 2;
  for (const Drop rule : kTopGramRules) {
    if (is_too_much(top_bound, rule) &&
        is_too_much(top_gram_length(words, n, page.table_for(words.size())), rule)) {
      return rule;
    }
    ++n;
  }
  for (const Drop rule : kRepeatedGramRules) {
    if (is_too_much(bound_on_repeated_grams(words, n, page.table_for(words.size())), rule) &&
        is_too_much(repeated_grams_length(words, n, page.table_for(words.size())), rule)) {
      return rule;
    }
    ++n;
  }
  return {};
}

}  // namespace tokenmill
