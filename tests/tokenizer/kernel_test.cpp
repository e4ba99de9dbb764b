#include <gtest/gtest.h>

#include <set>
#include <vector>

#include "all_kernels.hpp"
#include "support/models.hpp"
#include "tokenizer/pair_set.hpp"
#include "tokenizer/split/pair_cuts.hpp"

namespace tokenmill::test {
namespace {

std::vector<uint16_t> cuts_in(const Kernels& kernels, const CutTables& tables,
                              const std::string& text) {
  return cuts_by(text, [&](const char* padded, size_t size, uint16_t* cuts) {
    return kernels.pair_cuts(tables, padded, size, cuts);
  });
}

TEST(Kernels, AreDifferentFunctions) {
  std::set<decltype(Kernels::pattern_cuts)> functions;
  for (const auto& [name, kernels] : all_kernels()) functions.insert(kernels.pattern_cuts);
  EXPECT_EQ(functions.size(), supported_kernels().size() + 1);
}

TEST(Kernels, FindWhereStringsMayStart) {
  Random random(12);
  for (size_t round = 0; round < 300; ++round) {
    const std::string text = random_text(random, 1 + round % 80);
    const std::vector<char> unpadded(text.begin(), text.end());
    std::set<std::string> starts;
    PairSet set;
    for (size_t i = 0; i < 3; ++i) {
      set.add(*starts.insert(text.substr(random() % text.size(), 1 + random() % 2)).first);
    }
    for (size_t from = 0, next = 0; from <= text.size(); from = next + 1) {
      for (next = from; next < text.size(); ++next) {
        const std::string pair{text[next], text[next + 1]};
        if (starts.contains(pair) || starts.contains(pair.substr(0, 1))) break;
      }
      for (const auto& [name, kernels] : all_kernels()) {
        ASSERT_EQ(set.find(kernels, {unpadded.data(), unpadded.size()}, from), next) << name;
      }
    }
  }
}

TEST(Kernels, FollowTheTablesOnRandomUnicode) {
  Random random(11);
  for (size_t round = 0; round < 1500; ++round) {
    CutTables tables;
    for (size_t byte = 0; byte < 256; ++byte) {
      if (byte < 0xC0) tables.group[byte] = static_cast<uint8_t>(1U << (random() % 8));
      if (byte < 0x80 || byte >= 0xC0) {
        tables.cuttable[byte] = round % 10 == 0 ? 0xFF : static_cast<uint8_t>(random());
      }
    }
    tables.prepare();
    const std::string text = random_text(random, 1 + round % 60);
    std::vector<uint16_t> expected;
    for (size_t at = 1; at < text.size(); ++at) {
      const auto before = static_cast<uint8_t>(text[at - 1]);
      if ((tables.group[before] & tables.cuttable[static_cast<uint8_t>(text[at])]) != 0) {
        expected.push_back(static_cast<uint16_t>(at));
      }
    }
    for (const auto& [name, kernel] : all_kernels()) {
      ASSERT_EQ(cuts_in(kernel, tables, text), expected) << name;
    }
  }
}

TEST(PairCuts, CutsWhereNoPieceReachesAcross) {
  PairCuts rule;
  for (const char* piece : {" the", "  ", "),", "ё́"}) rule.add_piece(piece);
  const std::vector<uint16_t> expected{3, 8, 10, 11, 15};
  EXPECT_EQ(cuts_in(kernels_for(Kernel::portable), rule.tables(), "the  the),\nё́ё"), expected);
}

TEST(PairCuts, NeverCutsInsideAPiece) {
  Random random(5);
  std::vector<std::string> pieces;
  PairCuts rule;
  for (size_t i = 0; i < 300; ++i) rule.add_piece(pieces.emplace_back(random_text(random, 1)));
  const CutTables tables = rule.tables();
  for (const std::string& piece : pieces) {
    EXPECT_TRUE(cuts_in(kernels_for(Kernel::portable), tables, piece).empty()) << piece;
  }
}

}  // namespace
}  // namespace tokenmill::test
