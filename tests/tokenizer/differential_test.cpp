// The tuned encoder against libsentencepiece, on every kernel that this processor runs.

#include <gtest/gtest.h>
#include <sentencepiece_processor.h>

#include <algorithm>
#include <set>

#include "core/utf8.hpp"
#include "support/collector.hpp"
#include "support/effort.hpp"
#include "support/models.hpp"
#include "support/scratch.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill::test {
namespace {

// Each encoder lives through all the texts, so they also test what its cache has kept and evicted.
void expect_ids_of_library(const std::string& model, const std::vector<std::string>& texts) {
  sentencepiece::SentencePieceProcessor library;
  ASSERT_TRUE(library.LoadFromSerializedProto(model).ok());
  std::vector<std::vector<int>> expected(texts.size());
  for (size_t i = 0; i < texts.size(); ++i)
    ASSERT_TRUE(library.Encode(texts[i], &expected[i]).ok());

  TokenizerOptions as_library;
  as_library.unigram_scoring = scoring_of_version(TOKENMILL_SENTENCEPIECE).value();
  const Tokenizer tokenizer(model, "the test's model", as_library);
  for (const Kernel kernel : supported_kernels()) {
    EncoderOptions options;
    options.kernel = kernel;
    const std::string description = tokenizer.describe_encoder(options);
    ASSERT_TRUE(description.starts_with("tuned")) << description;
    ASSERT_TRUE(description.ends_with(fmt::format(", {} kernel", name_of(kernel))));
    const auto encoder = tokenizer.make_encoder(options);
    Collector sink(tokenizer.vocab_size());
    for (size_t i = 0; i < texts.size(); ++i) {
      const uint64_t unknown = encoder->encode(texts[i], sink, UINT64_MAX);
      ASSERT_EQ(sink.take(), expected[i])
          << name_of(kernel) << ": " << printable(texts[i].substr(0, 300));
      ASSERT_EQ(unknown, std::count(expected[i].begin(), expected[i].end(), library.unk_id()));
    }
  }
}

std::string repeated(std::string_view text, size_t times) {
  std::string result;
  for (; times > 0; --times) result += text;
  return result;
}

std::vector<std::string> varied_texts() {
  Random random(7);
  std::vector<std::string> texts{"", " ", "   ", "▁", " ▁ ", "\x01", " \x01 ", "\u00A8", "\u3000"};
  for (size_t i = 0; i < rounds(1500); ++i) texts.push_back(random_text(random, 1 + i % 24));
  texts.push_back(random_text(random, 8000));
  for (const char* run : {"a", " ", "▁", "7", "一", "\U000E0041"}) {
    texts.push_back("x" + repeated(run, 20001) + "y");
  }
  texts.push_back("x" + repeated("▁", 20001));
  return texts;
}

class TrainedModel : public testing::TestWithParam<TrainerFlags> {};

TEST_P(TrainedModel, GivesTheIdsOfTheLibrary) {
  expect_ids_of_library(train_model(GetParam()), varied_texts());
}

const std::vector<TrainerFlags> kTrainerFlags{
    {},
    {{"normalization_rule_name", "identity"},
     {"remove_extra_whitespaces", "false"},
     {"allow_whitespace_only_pieces", "true"},
     {"split_digits", "true"},
     {"byte_fallback", "true"}},
    {{"normalization_rule_name", "nfkc_cf"},
     {"byte_fallback", "true"},
     {"add_dummy_prefix", "false"}},
    {{"normalization_rule_name", "identity"}, {"treat_whitespace_as_suffix", "true"}},
    {{"treat_whitespace_as_suffix", "true"}, {"remove_extra_whitespaces", "false"}},
    {{"split_by_whitespace", "false"},
     {"split_by_unicode_script", "false"},
     {"split_by_number", "false"},
     {"max_sentencepiece_length", "40"}},
    {{"user_defined_symbols", "<sep>,<se,▁▁,x y,ab,ＡＢ,7,ﬁ"}, {"control_symbols", "<ctl>"}},
    {{"user_defined_symbols", "<sep>,▁▁▁,▁a,aaa,\n"},
     {"normalization_rule_name", "identity"},
     {"remove_extra_whitespaces", "false"},
     {"unk_id", "2"},
     {"eos_id", "0"}},
    {{"model_type", "unigram"}, {"user_defined_symbols", "<sep>,▁▁,ab"}},
    {{"model_type", "unigram"}, {"byte_fallback", "true"}, {"split_by_whitespace", "false"}},
};

INSTANTIATE_TEST_SUITE_P(Options, TrainedModel, testing::ValuesIn(kTrainerFlags));

TEST(Differential, EveryCodePoint) {
  std::vector<std::string> texts(1);
  for (char32_t code = 0; code < 0x110000; ++code) {
    if (code >= 0xD800 && code < 0xE000) continue;
    if (texts.back().size() > 1000) texts.emplace_back();
    texts.back() += encode_utf8(code);
    if (code < 0x20000 && code % 2 == 0) texts.back() += 'a';
  }
  // Planes 3 to 15 hold nothing that a model treats apart.
  std::erase_if(texts,
                [](const std::string& text) { return text[0] > '\xF0' && text[0] < '\xF4'; });
  expect_ids_of_library(train_model({{"byte_fallback", "true"}}), texts);
}

std::string random_string(Random& random, size_t length) {
  constexpr std::array<std::string_view, 7> kLetters{"a", "a", "b", "▁", " ", "é", "𝄞"};
  std::string text;
  for (; length > 0; --length) text += kLetters[random() % kLetters.size()];
  return text;
}

// Tied and disordered scores, pieces that no merge reaches, and characters that are no piece.
HandMadeModel random_model(Random& random) {
  HandMadeModel model;
  std::set<std::string> texts;
  for (size_t left = 5 + random() % 120; left > 0; --left) {
    texts.insert(random_string(random, 1 + random() % (random() % 2 == 0 ? 3 : 6)));
  }
  const uint64_t scores = random() % 2 == 0 ? 3 : 1000;
  for (const std::string& text : texts) {
    model.pieces.push_back(
        {text, -static_cast<float>(random() % scores),
         random() % 30 == 0 ? HandMadeModel::kUserDefined : HandMadeModel::kNormal});
  }
  for (bool* option : {&model.byte_fallback, &model.whitespace_as_suffix, &model.add_dummy_prefix,
                       &model.remove_extra_whitespaces, &model.escape_whitespaces}) {
    *option = random() % 2 == 0;
  }
  return model;
}

TEST(Differential, VocabulariesThatNoTrainerMakes) {
  for (uint64_t seed = 0; seed < rounds(150) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const HandMadeModel model = random_model(random);
    std::vector<std::string> texts(200);
    for (size_t i = 0; i < texts.size(); ++i) texts[i] = random_string(random, 1 + i % 90);
    if (seed % 5 == 0) texts.push_back(random_string(random, 30000));
    expect_ids_of_library(model.bytes(), texts);
  }
}

// Scores that differ by less than the rounding of a long text's sum, and some that tie.
TEST(Differential, UnigramScoresThatRoundingDecides) {
  for (uint64_t seed = 0; seed < rounds(60) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    HandMadeModel model = random_model(random);
    model.unigram = true;
    for (auto& piece : model.pieces) {
      const float noise = static_cast<float>(random() % 50) / (seed % 2 == 0 ? 2000.F : 100.F);
      piece.score = -3.3F * static_cast<float>(piece.text.size()) - noise;
      if (piece.type == HandMadeModel::kNormal && random() % 20 == 0)
        piece.type = HandMadeModel::kUnused;
    }
    std::vector<std::string> texts(4);
    for (size_t i = 0; i < 6000; ++i) texts[i % 7 % 4] += random_string(random, 1 + i % 9) + "\n";
    texts.push_back(texts[0] + texts[1] + texts[2]);
    expect_ids_of_library(model.bytes(), texts);
  }
}

TEST(Differential, WordsLongerThanTheWindowWithNoCutInThem) {
  for (uint64_t seed = 0; seed < rounds(12); ++seed) {
    Random random(seed);
    const auto letters = [&](size_t length) {
      std::string text;
      for (; length > 0; --length) text += random() % 3 == 0 ? "b" : "a";
      return text;
    };
    std::set<std::string> texts{"a", "b", "aa", "ab", "ba", "bb"};
    while (texts.size() < 80) texts.insert(letters(3 + random() % 6));
    HandMadeModel model;
    for (const std::string& text : texts) {
      model.pieces.push_back({text, -static_cast<float>(random() % 20)});
    }
    if (seed % 2 == 0) model.pieces.push_back({"abbabbaab", 0, HandMadeModel::kUserDefined});
    expect_ids_of_library(
        model.bytes(), {letters(7167 + seed % 3), letters(16383 + seed % 3), letters(50000), "ab"});
  }
}

TEST(Differential, IdsOver16Bits) {
  HandMadeModel model;
  model.byte_fallback = true;
  for (int i = 0; i < 66000; ++i) model.pieces.push_back({fmt::format("#{}", i), -1e6F});
  for (const char* text : {"a", "b", "▁", "aa", "ab", "▁a", "aab", "aaaa", "é", "éé"}) {
    model.pieces.push_back({text, -static_cast<float>(model.pieces.size())});
  }
  Random random(3);
  std::vector<std::string> texts{"#65999 #12"};
  for (size_t i = 0; i < 500; ++i) texts.push_back(random_string(random, 1 + i));
  expect_ids_of_library(model.bytes(), texts);
}

// Each pair outranks the one before it, so the last character decides how the first is merged.
TEST(Differential, MergesThatReachTooFarBackAreRefusedNotGuessed) {
  HandMadeModel model;
  std::string text = encode_utf8(0x4E00);
  for (char32_t i = 1; i < 18001; ++i) {
    model.pieces.push_back(
        {encode_utf8(0x4E00 + i - 1) + encode_utf8(0x4E00 + i), static_cast<float>(i)});
    text += encode_utf8(0x4E00 + i);
  }
  const Tokenizer tokenizer(model.bytes(), "chain");
  Collector sink(tokenizer.vocab_size());
  EXPECT_TRUE(fails_with("use --encoder library",
                         [&] { tokenizer.make_encoder({})->encode(text, sink, UINT64_MAX); }));
  expect_ids_of_library(model.bytes(), {text.substr(0, text.size() - 3)});
}

}  // namespace
}  // namespace tokenmill::test
