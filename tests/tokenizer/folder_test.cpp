// Model folders and the rules for loading them. The program's tests compare with AutoTokenizer.

#include <gtest/gtest.h>

#include "core/hash.hpp"
#include "support/scratch.hpp"
#include "tokenizer/config/tokenizer_class.hpp"
#include "tokenizer/tokenizer.hpp"
#include "tokenmill/tokenizer/codec.hpp"

namespace tokenmill::test {
namespace {

constexpr std::string_view kTinyModel =
    R"({"model": {"type": "BPE", "merges": [], "vocab": {"a": 0, "b": 1, "</s>": 2}}})";
constexpr std::string_view kDeclaresAb = R"({"added_tokens_decoder": {"3": {"content": "ab"}}})";

std::optional<uint64_t> settings_hash_of(std::string_view config,
                                         const TokenizerOptions& options = {}) {
  const Scratch scratch;
  scratch.write("tokenizer.json", kTinyModel);
  scratch.write("tokenizer_config.json", config);
  return Tokenizer(TokenizerSource::find(scratch.path()), options).settings_hash();
}

TEST(ModelFolder, HasASettingsHashOnlyIfIdsCanChange) {
  EXPECT_FALSE(settings_hash_of(R"({"model_max_length": 8, "eos_token": "</s>"})"));
  TokenizerOptions parsing;
  parsing.parse_special = true;
  EXPECT_TRUE(settings_hash_of(R"({"eos_token": "</s>"})", parsing));
  EXPECT_TRUE(settings_hash_of(kDeclaresAb));
  EXPECT_NE(settings_hash_of(kDeclaresAb), settings_hash_of(R"({"pad_token": "ab"})"));
}

// Datasets record this hash, so a new release must compute the same one.
TEST(ModelFolder, TheSettingsHashIsStable) {
  EXPECT_EQ(settings_hash_of(kDeclaresAb), hash_bytes("token 3 ab 01000\n"));
}

TEST(ModelFolder, ACodecFollowsTheRulesOfTheDatasetAroundIt) {
  const Scratch scratch;
  scratch.write("tokenizer/tokenizer.json", kTinyModel);
  scratch.write("tokenizer/tokenizer_config.json", kDeclaresAb);
  const auto ids = [&](const char* path) { return Codec(scratch.path() / path).encode("ab"); };
  const std::vector<uint32_t> declared{3};
  const std::vector<uint32_t> split{0, 1};
  EXPECT_EQ(ids("tokenizer"), declared);
  scratch.write("job.jsonl", R"({"tokenizer_xxh3":"0"})");
  EXPECT_EQ(ids("tokenizer"), split);
  EXPECT_EQ(ids("tokenizer/tokenizer.json"), split);
  scratch.write("job.jsonl", R"({"tokenizer_xxh3":"0","tokenizer_settings_xxh3":"0"})");
  EXPECT_EQ(ids("tokenizer"), declared);
}

TEST(ModelFolder, ACodecKnowsTheTokensThatOptionsAddedToADataset) {
  const Scratch scratch;
  TokenizerOptions options;
  options.added_tokens = {"<new>"};
  const Tokenizer tokenizer(
      TokenizerSource::find(scratch.write("tokenizer/tokenizer.json", kTinyModel)), options);
  const TokenizerFile& config = tokenizer.files().back();
  scratch.write("tokenizer/" + config.name_of_copy, config.edited.value());
  scratch.write("job.jsonl", R"({"tokenizer_xxh3":"0"})");
  EXPECT_EQ(Codec(scratch.path() / "tokenizer").decode(std::vector<uint32_t>{0, 3}), "a<new>");
}

TEST(TokenizerClass, IsChosenAsAutoTokenizerChoosesIt) {
  const auto chosen = [](std::string_view name, std::string_view model_type) {
    return find_tokenizer_class(name, model_type, false).name();
  };
  EXPECT_EQ(chosen("", "distilbert"), "Bert");
  EXPECT_EQ(chosen("BartTokenizerFast", ""), "Roberta");
  EXPECT_EQ(chosen("GPT2Tokenizer", "llama"), "GPT2");
  EXPECT_EQ(chosen("LlamaTokenizer", "qwen2"), "Qwen2");
  EXPECT_EQ(chosen("LlamaTokenizer", "mistral"), "");
}

}  // namespace
}  // namespace tokenmill::test
