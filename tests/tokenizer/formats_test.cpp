// Tokenizer files, whole and damaged. The program's tests compare ids with the references.

#include "tokenizer/formats/formats.hpp"

#include <gtest/gtest.h>

#include "support/collector.hpp"
#include "support/models.hpp"
#include "support/scratch.hpp"
#include "tokenizer/formats/json_tree.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill::test {
namespace {

constexpr std::string_view kBpeJson = R"({
  "added_tokens": [{"id": 99, "content": "<s>", "special": true, "normalized": false,
                    "single_word": false, "lstrip": true, "rstrip": false}],
  "normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}, {"type": "Lowercase"}]},
  "pre_tokenizer": {"type": "Split", "pattern": {"Regex": "\\s"}, "behavior": "Removed", "invert": false},
  "post_processor": {"type": "BertProcessing", "cls": ["<s>", 4], "sep": ["?", 3]},
  "model": {"merges": ["a b"], "unk_token": "?", "vocab": {"a": 0, "b": 1, "ab": 2, "?": 3}}})";

constexpr std::string_view kUnigramJson = R"({
  "pre_tokenizer": {"type": "WhitespaceSplit"},
  "model": {"unk_id": 3, "vocab": [["a", -1.5], ["b", -2e0], ["ab", -3], ["?", 0.0]]}})";

constexpr std::string_view kYouTokenToMe = "3 1\n9601 4\n97 5\n98 6\n5 6 7\n1 0 2 3\n";

std::vector<int> encoded(std::string_view file, std::string_view text) {
  TokenizerOptions options;
  options.parse_special = true;
  const Tokenizer tokenizer(std::string(file), "file", options);
  Collector sink(tokenizer.vocab_size());
  tokenizer.make_encoder({})->encode(text, sink, UINT64_MAX);
  return sink.take();
}

TEST(Formats, SmallFilesOfEach) {
  EXPECT_EQ(encoded(kBpeJson, "ＡB ba <s>c"), (std::vector{2, 1, 0, 4, 3}));
  EXPECT_EQ(encoded(kUnigramJson, "ab ba cc"), (std::vector{2, 1, 0, 3}));
  EXPECT_EQ(encoded(kYouTokenToMe, "ab ccb<EOS>"), (std::vector{4, 7, 4, 1, 6, 3}));
}

TEST(Formats, AFileCutShortIsRefused) {
  for (const std::string_view file : {kBpeJson, kUnigramJson, trimmed(kYouTokenToMe)}) {
    for (size_t size = 0; size < file.size(); ++size) {
      EXPECT_TRUE(fails_with("file is damaged", [&] { encoded(file.substr(0, size), ""); }))
          << size;
    }
  }
  EXPECT_TRUE(fails_with("damaged", [&] { encoded(std::string(kBpeJson) + "{}", ""); }));
}

TEST(Formats, AnyChangeGivesIdsOrAnError) {
  constexpr std::string_view kBytes = "{}[]\",:-0129ab \\\xFF";
  Random random(1);
  size_t refused = 0;
  for (size_t round = 0; round < 900; ++round) {
    std::string file(std::array{kBpeJson, kUnigramJson, kYouTokenToMe}[round % 3]);
    file.replace(random() % file.size(), random() % 3, 1, kBytes[random() % kBytes.size()]);
    try {
      encoded(file, "ab ba <s>c");
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 300);
  EXPECT_LT(refused, 900);
}

// The first is a score of T5, and what tokenizers saves again after loading it.
TEST(Formats, ScoresAreRoundedTwiceAsInTheReference) {
  EXPECT_NE(read_as_serde("-2.0122928619384766"), -2.0122928619384766);
  EXPECT_EQ(read_as_serde("-2.0122928619384766"), -2.012292861938477);
  EXPECT_EQ(read_as_serde("-25E-1"), -2.5);
  EXPECT_EQ(read_as_serde("1000000000000000000000000"), 1e24);
}

}  // namespace
}  // namespace tokenmill::test
