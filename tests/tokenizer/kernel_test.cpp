#include <gtest/gtest.h>

// The AVX-512 kernel's own source, over SIMDe's portable rendering of its instructions.
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#include <map>
#include <vector>

#include "cut_rule.hpp"
#include "simd/avx512.hpp"
#include "simd/vector_cuts.hpp"
#include "support/models.hpp"

namespace tokenmill::test {
namespace {

struct Emulated {};

std::map<std::string_view, CutKernel> all_kernels() {
  std::map<std::string_view, CutKernel> kernels{{"emulated avx512", find_cuts<Avx512<Emulated>>}};
  for (const Kernel kernel : supported_kernels()) kernels[name_of(kernel)] = cut_kernel(kernel);
  return kernels;
}

// The buffers are exactly as large as the contract says, for the sanitizer to hold it to that.
std::vector<uint16_t> cuts_in(CutKernel kernel, const CutTables& tables, const std::string& text) {
  const std::string joined = '!' + text + std::string(kKernelPadding, '!');
  const std::vector<char> padded(joined.begin(), joined.end());
  std::vector<uint16_t> cuts(text.size() + kKernelPadding);
  cuts.resize(kernel(tables, padded.data() + 1, text.size(), cuts.data()));
  return cuts;
}

TEST(Kernels, AreDifferentFunctions) {
  std::map<CutKernel, std::string_view> names;
  for (const auto& [name, kernel] : all_kernels()) names[kernel] = name;
  EXPECT_EQ(names.size(), supported_kernels().size() + 1);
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

TEST(CutRule, CutsWhereNoPieceReachesAcross) {
  CutRule rule;
  for (const char* piece : {" the", "  ", "),", "ё́"}) rule.add_piece(piece);
  const std::vector<uint16_t> expected{3, 8, 10, 11, 15};
  EXPECT_EQ(cuts_in(find_cuts_portable, rule.tables(), "the  the),\nё́ё"), expected);
}

TEST(CutRule, NeverCutsInsideAPiece) {
  Random random(5);
  std::vector<std::string> pieces;
  CutRule rule;
  for (size_t i = 0; i < 300; ++i) rule.add_piece(pieces.emplace_back(random_text(random, 1)));
  const CutTables tables = rule.tables();
  for (const std::string& piece : pieces) {
    EXPECT_TRUE(cuts_in(find_cuts_portable, tables, piece).empty()) << piece;
  }
}

}  // namespace
}  // namespace tokenmill::test
