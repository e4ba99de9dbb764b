#include "filter/quality/words.hpp"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "filter/quality/quality_judge.hpp"

namespace tokenmill::test {
namespace {

std::string tokens_of(const std::string& text) {
  Words words;
  words.reset(text.size());
  scan_words(text, words);
  std::string all;
  for (size_t i = 0; i < words.size(); ++i) all.append(words.joined(i)).append(" ");
  return all;
}

TEST(WordScanner, SplitsOffMarksAndContractions) {
  EXPECT_EQ(tokens_of("\"Don't,\" said Mr. Lee's well-known U.S. aide... (see www.a.org/b-c)."),
            "\" Do n't , \" said Mr. Lee 's well - known U.S. aide ... ( see www.a.org/b-c ) . ");
  EXPECT_EQ(tokens_of("$3.50\u00a0or 10%—да…нет😀"), "$ 3.50 or 10%—да … нет 😀 ");
}

// A run on its own is too short for the path that takes plain words.
TEST(WordScanner, LosesNoByteAndHasOneResultOnBothPaths) {
  const std::vector<std::string> parts{
      "a", "Mr", "co", "e.g", "the", "NATO", "aB", "s", "n't", "’",    "'",
      ".", ",",  ";",  "-",   "é",   "7",    "…",  "(", "%",   "http", "internationally"};
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    std::string expected;
    for (int i = 0; i < 12; ++i) {
      std::string run;
      for (size_t count = 1 + random() % 3; count > 0; --count)
        run += parts[random() % parts.size()];
      text += run + (random() % 4 == 0 ? "\n" : " ");
      expected += tokens_of(run);
    }
    ASSERT_EQ(tokens_of(text), expected);
    std::erase(expected, ' ');
    std::erase_if(text, [](char byte) { return byte == ' ' || byte == '\n'; });
    ASSERT_EQ(text, expected);
  }
}

TEST(QualityJudge, NamesTheMemoryThatALongTextNeeds) {
  QualityRules rules;
  rules.enable(QualityFilter::gopher_repetition);
  const std::string text(kMiB, '!');
  try {
    QualityJudge(rules).judge(text, kMiB);
    FAIL();
  } catch (const MemoryShortage& shortage) {
    EXPECT_EQ(QualityJudge(rules).judge(text, shortage.needed()), Drop("top_2_gram"));
  }
}

}  // namespace
}  // namespace tokenmill::test
