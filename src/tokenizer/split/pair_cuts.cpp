#include "tokenizer/split/pair_cuts.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/utf8.hpp"
#include "tokenizer/vocabulary.hpp"

namespace tokenmill {
namespace {

using Bytes = std::bitset<256>;

constexpr size_t kGroups = 8;
constexpr size_t kFirstLeadByte = 0xC0;

// Rough byte frequencies in typical text, used as the cost of losing a cut next to a byte.
constexpr std::array<uint64_t, 4> kWeights{1, 16, 64, 512};

size_t weight_class(size_t byte) {
  if (byte == ' ' || byte == '\n') return 3;
  if (byte >= 'a' && byte <= 'z') return 2;
  return (byte < ' ' && byte != '\t') || byte == 0x7F ? 0 : 1;
}

class ByteWeights {
 public:
  ByteWeights() {
    for (size_t byte = 0; byte < 256; ++byte) classes_[weight_class(byte)].set(byte);
  }

  [[nodiscard]] uint64_t total(const Bytes& bytes) const {
    uint64_t weight = 0;
    for (size_t i = 0; i < kWeights.size(); ++i)
      weight += kWeights[i] * (bytes & classes_[i]).count();
    return weight;
  }

 private:
  std::array<Bytes, kWeights.size()> classes_;
};

struct Group {
  Bytes members;
  Bytes joined;
  // The cost of merging this group with each earlier group.
  std::vector<uint64_t> losses;
  uint64_t members_weight = 0;
  uint64_t joined_weight = 0;
};

// The total weight of the byte pairs that are no longer cuttable once two groups are merged.
uint64_t loss(const ByteWeights& weights, const Group& a, const Group& b) {
  const Bytes both = a.joined & b.joined;
  const uint64_t shared = both.any() ? weights.total(both) : 0;
  return a.members_weight * (b.joined_weight - shared) +
         b.members_weight * (a.joined_weight - shared);
}

void add_group(const ByteWeights& weights, Group group, std::vector<Group>& groups) {
  group.members_weight = weights.total(group.members);
  group.joined_weight = weights.total(group.joined);
  for (const Group& other : groups) group.losses.push_back(loss(weights, group, other));
  groups.push_back(std::move(group));
}

void remove_group(size_t index, std::vector<Group>& groups) {
  groups.erase(groups.begin() + static_cast<ptrdiff_t>(index));
  for (size_t i = index; i < groups.size(); ++i) {
    groups[i].losses.erase(groups[i].losses.begin() + static_cast<ptrdiff_t>(index));
  }
}

void merge_cheapest(const ByteWeights& weights, std::vector<Group>& groups) {
  size_t later = 1;
  size_t earlier = 0;
  for (size_t i = 1; i < groups.size(); ++i) {
    const auto least = std::min_element(groups[i].losses.begin(), groups[i].losses.end());
    if (*least < groups[later].losses[earlier]) {
      later = i;
      earlier = static_cast<size_t>(least - groups[i].losses.begin());
    }
  }
  Group united{groups[later].members | groups[earlier].members,
               groups[later].joined | groups[earlier].joined,
               {}};
  remove_group(later, groups);
  remove_group(earlier, groups);
  add_group(weights, std::move(united), groups);
}

class PairCutter final : public Cutter {
 public:
  PairCutter(const CutTables& tables, std::vector<uint64_t> joined_wide)
      : joined_wide_(std::move(joined_wide)), tables_(tables) {
    tables_.joined_wide = joined_wide_.data();
  }

  size_t cut(const Kernels& kernels, const char* text, size_t size, uint16_t* cuts) const override {
    return kernels.pair_cuts(tables_, text, size, cuts);
  }

 private:
  std::vector<uint64_t> joined_wide_;
  CutTables tables_;
};

}  // namespace

void PairCuts::add_piece(std::string_view piece) {
  for (size_t i = 1; i < piece.size(); ++i) {
    if (is_continuation(piece[i])) continue;
    joined_[static_cast<unsigned char>(piece[i - 1])].set(static_cast<unsigned char>(piece[i]));
    if (i >= 3 && character_length(piece[i - 3]) == 3 && character_length(piece[i]) >= 3 &&
        i + 3 <= piece.size()) {
      const size_t bit = CutTables::wide_bit(&piece[i]);
      joined_wide_[bit / 64] |= uint64_t{1} << (bit % 64);
    }
  }
}

CutTables PairCuts::tables() const {
  const ByteWeights weights;
  std::vector<Group> groups;
  for (size_t byte = 0; byte < kFirstLeadByte; ++byte) {
    // Bytes with the same set of successors start in one group.
    Bytes alike;
    for (size_t other = 0; other < kFirstLeadByte; ++other)
      alike[other] = joined_[other] == joined_[byte];
    if ((alike << (alike.size() - byte)).none())
      add_group(weights, {alike, joined_[byte], {}}, groups);
  }
  while (groups.size() > kGroups) merge_cheapest(weights, groups);

  CutTables tables;
  for (size_t i = 0; i < groups.size(); ++i) {
    const auto bit = static_cast<uint8_t>(1U << i);
    for (size_t byte = 0; byte < 256; ++byte) {
      if (groups[i].members[byte]) tables.group[byte] = bit;
      if (!groups[i].joined[byte] && !is_continuation(static_cast<char>(byte))) {
        tables.cuttable[byte] |= bit;
      }
    }
  }
  tables.prepare();
  return tables;
}

CutterPtr PairCuts::cutter() const { return std::make_unique<PairCutter>(tables(), joined_wide_); }

std::string with_spaces(std::string_view piece) {
  if (piece.find(' ') != std::string_view::npos) return {};
  std::string result;
  for (size_t at = 0; (at = piece.find(kMetaspace)) != std::string_view::npos;) {
    result.append(piece.substr(0, at)).push_back(' ');
    piece.remove_prefix(at + kMetaspace.size());
  }
  return result.append(piece);
}

}  // namespace tokenmill
