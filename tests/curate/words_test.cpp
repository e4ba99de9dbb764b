#include <gtest/gtest.h>

#include "core/hash.hpp"
#include "curate/words/ngram_stream.hpp"
#include "support/models.hpp"

namespace tokenmill::test {
namespace {

std::vector<uint64_t> words_in(std::string_view text, bool folds_numbers = false) {
  static const WordSplitter plain(false);
  static const WordSplitter folding(true);
  std::vector<uint64_t> words;
  (folds_numbers ? folding : plain).append_words(text, words);
  return words;
}

TEST(WordSplitter, IgnoresCaseAccentsWidthAndPunctuation) {
  EXPECT_EQ(words_in("«Ça VA?»—Ёж, ＡＢ_ﬁn STRASSE ΛΌΓΟΣ"),
            words_in("ca va еж ab fin straße λογος"));
  EXPECT_EQ(words_in("soft\u00ADly"), words_in("softly"));
  EXPECT_EQ(words_in("한가"), words_in("\u1112\u1161\u11AB\u1100\u1161"));
  EXPECT_NE(words_in("ab c"), words_in("a bc"));
  EXPECT_NE(words_in("ab"), words_in("ba"));
}

TEST(WordSplitter, MakesAWordOfEachCharacterInScriptsWithoutSpaces) {
  EXPECT_EQ(words_in("我爱GPU编程。ねこ"), words_in("我 爱 gpu 编 程 ね こ"));
  EXPECT_EQ(words_in("我爱GPU编程。ねこ").size(), 7U);
  EXPECT_EQ(words_in("한국어 문장").size(), 2U);
}

TEST(WordSplitter, FoldsNumbersOnlyIfAsked) {
  EXPECT_NE(words_in("v12 in 2024"), words_in("v7 in 9"));
  EXPECT_EQ(words_in("v12 in 2024", true), words_in("v0 in 0"));
}

// The small vocabulary cuts most characters into bytes, and words anywhere.
TEST(WordScanner, GivesTheNgramsOfTheDecodedText) {
  const Tokenizer tokenizer(train_model({{"byte_fallback", "true"}}), "model");
  const TokenTexts texts(tokenizer);
  Random random(1);
  for (const bool folds_numbers : {false, true}) {
    WordScanner scanner(texts, folds_numbers);
    std::vector<uint64_t> streamed;
    NgramStream stream(
        scanner, 5, [&](auto some) { streamed.insert(streamed.end(), some.begin(), some.end()); });
    for (size_t round = 0; round < 300; ++round) {
      std::vector<TokenId> ids(random() % 3000);
      for (TokenId& id : ids) id = static_cast<TokenId>(3 + random() % (texts.size() - 3));
      std::vector<uint64_t> expected = words_in(tokenizer.decode(ids), folds_numbers);
      expected.resize(hash_ngrams(expected, 5, expected.data()));

      const std::vector<uint16_t> stored(ids.begin(), ids.end());
      const size_t cut = random() % (ids.size() + 1);
      streamed.clear();
      stream.add_ids(bytes_of(std::span(stored).first(cut)));
      stream.add_ids(bytes_of(std::span(stored).subspan(cut)));
      stream.end_document();
      ASSERT_EQ(streamed, expected) << round;
    }
  }
}

TEST(Ngrams, DependOnTheirWordsAndTheirOrderAlone) {
  std::vector<uint64_t> hashes = words_in("a b c x a b c b a");
  ASSERT_EQ(hash_ngrams(hashes, 3, hashes.data()), 7U);
  EXPECT_EQ(hashes[0], hashes[4]);
  EXPECT_NE(hashes[0], hashes[6]);
}

}  // namespace
}  // namespace tokenmill::test
