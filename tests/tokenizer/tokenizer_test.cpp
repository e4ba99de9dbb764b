#include "tokenizer/tokenizer.hpp"

#include <gtest/gtest.h>
#include <sentencepiece_processor.h>

#include <cmath>

#include "core/numbers.hpp"
#include "support/collector.hpp"
#include "support/models.hpp"
#include "support/scratch.hpp"
#include "tokenizer/sentencepiece/model.hpp"
#include "tokenizer/trainer.hpp"

namespace tokenmill::test {
namespace {

std::vector<int> ids_of(const Tokenizer& tokenizer, std::string_view text) {
  Collector sink(tokenizer.vocab_size());
  tokenizer.make_encoder({})->encode(text, sink, UINT64_MAX);
  return sink.take();
}

std::string with_piece(const HandMadeModel::Piece& piece) {
  HandMadeModel model;
  model.pieces.insert(model.pieces.end(), {{"a"}, {"b"}, {"aab"}, piece});
  return model.bytes();
}

TEST(Tokenizer, ModelsThatCannotBeProvedGoThroughTheLibraryAndSayWhy) {
  const std::vector<std::pair<std::string, std::string>> models{
      {train_model({{"model_type", "char"}}), "it is not a BPE or unigram model"},
      {with_piece({"ab", 1, HandMadeModel::kUnused}), "unused pieces"},
      {with_piece({"ab", std::nanf("")}), "not a number"},
      {with_piece({"a\xC3"}), "not UTF-8"},
      {with_piece({"§", 0, HandMadeModel::kControl}), "control piece of one character"},
      {with_piece({std::string(3, '\0'), 0, HandMadeModel::kUserDefined}), "a piece with a NUL"},
  };
  const std::string text = "aab ab abba cab";
  for (const auto& [bytes, reason] : models) {
    const Tokenizer tokenizer(bytes, "model");
    const std::string description = tokenizer.describe_encoder({});
    EXPECT_TRUE(description.starts_with("libsentencepiece")) << description;
    EXPECT_NE(description.find(reason), std::string::npos) << description;
    sentencepiece::SentencePieceProcessor library;
    ASSERT_TRUE(library.LoadFromSerializedProto(bytes).ok());
    EXPECT_EQ(ids_of(tokenizer, text), library.EncodeAsIds(text)) << reason;
  }
}

// The library throws on this, where it returns a status for other faults.
TEST(Tokenizer, APieceThatTheLibrarysTrieCannotHoldIsDamage) {
  HandMadeModel model;
  model.unigram = true;
  model.pieces.insert(model.pieces.end(), {{"a"}, {std::string(3, '\0')}});
  EXPECT_TRUE(fails_with("zeroed is damaged", [&] { Tokenizer(model.bytes(), "zeroed"); }));
}

TEST(Tokenizer, AFileCutShortAnywhereIsRefused) {
  const std::string model = with_piece({"ab"});
  for (size_t size = 0; size < model.size(); ++size) {
    EXPECT_TRUE(fails_with("cut.model is damaged", [&] {
      Tokenizer(model.substr(0, size), "cut.model");
    })) << size;
  }
}

TEST(Tokenizer, OtherFilesAreNamedForWhatTheyAre) {
  EXPECT_TRUE(
      fails_with("Git LFS", [] { Tokenizer("version https://git-lfs.github.com/spec", "f"); }));
  EXPECT_TRUE(fails_with("holds no model", [] { Tokenizer(R"({"version": "1.0"})", "f"); }));
  EXPECT_TRUE(fails_with("web page", [] { Tokenizer("\n<!DOCTYPE html>", "f"); }));
  EXPECT_TRUE(fails_with("UTF-16", [] { Tokenizer("\xFF\xFE{", "f"); }));
}

// The library would read out of bounds on these.
TEST(Tokenizer, ADamagedCharacterMapIsAnErrorNotACrash) {
  const std::string trained = train_model({});
  const std::string_view map = SentencePieceModel(trained).character_map;
  Random random(2);
  size_t refused = 0;
  for (size_t round = 0; round < 20; ++round) {
    HandMadeModel model;
    model.character_map = map;
    for (size_t i = 0; i < 2000; ++i) {
      model.character_map[4 + random() % (map.size() / 2)] = static_cast<char>(random());
    }
    const auto use = [&] { ids_of(Tokenizer(model.bytes(), "model"), random_text(random, 3000)); };
    if (fails_with("normalization table is damaged", use)) ++refused;
  }
  EXPECT_GT(refused, 0);
}

TEST(Trainer, ItsModelGivesAnyTextBackOnTheTunedPath) {
  Random random(4);
  Trainer trainer(kGiB);
  trainer.add(random_text(random, 3000));
  const Tokenizer tokenizer(trainer.train(1000), "trained");
  EXPECT_EQ(tokenizer.vocab_size(), 1000);
  EXPECT_TRUE(tokenizer.describe_encoder({}).starts_with("tuned"));
  const std::string text = "two  spaces,\ta tab,\nＡ line and ☃ 123";
  const std::vector<int> ids = ids_of(tokenizer, text);
  EXPECT_EQ(tokenizer.decode(std::vector<TokenId>(ids.begin(), ids.end())), text);
}

TEST(Trainer, RepeatedWordsCostNothingAndNewOnesFillIt) {
  Trainer trainer(64 * kKiB);
  for (size_t i = 0; i < 10000; ++i) trainer.add("the same few words");
  EXPECT_FALSE(trainer.full());
  for (size_t i = 0; i < 10000; ++i) trainer.add(fmt::format("word{}", i));
  EXPECT_TRUE(trainer.full());
}

TEST(Trainer, NamesAVocabularySizeThatWouldDo) {
  Trainer trainer(kGiB);
  EXPECT_TRUE(fails_with("no text", [&] { static_cast<void>(trainer.train(300)); }));
  trainer.add("abc");
  EXPECT_TRUE(
      fails_with("use --vocab-size 269 or less", [&] { static_cast<void>(trainer.train(300)); }));
  EXPECT_TRUE(fails_with("alone need 263 pieces", [&] { static_cast<void>(trainer.train(260)); }));
}

}  // namespace
}  // namespace tokenmill::test
