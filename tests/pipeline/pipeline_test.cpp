#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "pipeline/corpus_sample.hpp"
#include "pipeline/part_converter.hpp"
#include "pipeline/resume.hpp"
#include "pipeline/saved_options.hpp"
#include "support/context.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

TEST(SavedOptions, AreReadBackAsTheyWereWritten) {
  TokenizerOptions tokenizer;
  tokenizer.parse_special = true;
  tokenizer.added_tokens = {"<a>"};
  tokenizer.tiktoken_pattern = "\\w+";
  tokenizer.ru_transformers = true;
  tokenizer.unigram_scoring = UnigramScoring::until_0_2_1;
  ReadOptions reading;
  reading.format = &kTsvFormat;
  reading.text = {{"a", "b"}, {"", ": ", "."}};
  reading.table = {';', false, false};
  reading.unit = DocumentUnit::separated;
  reading.separator = "--";
  reading.cut_text_at = 99;
  reading.max_record_size = 77;
  reading.encoding = "CP1251";
  reading.replace_invalid = true;
  for (const std::string& json :
       {options_json({}),
        options_json({5, tokenizer, reading, {{1, 2}, {9, Overlong::split}, {}, {}}})}) {
    EXPECT_EQ(options_json(read_saved_options(json)), json);
  }
}

TEST(SavedOptions, EveryOptionOfVersion1ChangesTheDataset) {
  for (const Option& option : pass_option_table()) {
    if (is_version_1_option(option.name)) {
      EXPECT_NE(option.effect, Effect::none) << option.name;
    }
  }
}

TEST(MemoryShares, TheNamedSpareIsTheLeastThatIsEnough) {
  for (const uint64_t records : {3 * kMiB, 100 * kMiB, 5 * kGiB}) {
    const uint64_t spare = MemoryShares::spare_for(records);
    EXPECT_GE(MemoryShares::of(spare).records, records);
    EXPECT_LT(MemoryShares::of(spare - 8).records, records);
  }
}

class Converting : public testing::Test, protected TestContext, protected PartControl {
 protected:
  Converting() {
    options.corpus.inputs = {scratch.write("a.txt", "the\n\nmill\nturns\n")};
    options.model.tokenizer = frozen("text/tokenizer");
    options.output.folder = scratch.path() / "out";
  }

  void poll() override {}

  Scratch scratch;
  PassOptions options;
};

TEST_F(Converting, ASampleOfASmallCorpusIsExact) {
  const CorpusSample sample =
      sample_corpus(prepare_pass(context, options), Compression::none, kMiB);
  EXPECT_TRUE(sample.is_complete);
  EXPECT_EQ(sample.whole.documents, 3);
  EXPECT_EQ(sample.whole.tokens, 11);
  EXPECT_EQ(sample.whole.dropped_records, 1);
  EXPECT_FALSE(path_exists(options.output.folder));
}

TEST_F(Converting, ResumeFindsWhatAPartLeftOut) {
  const Pass pass = prepare_pass(context, options);
  const JobIdentity identity = agree_on_identity(world, options, pass);
  const Output output(world, options.output);
  Committed written;
  EXPECT_EQ(resume(context, pass, identity, output, written).gaps,
            (std::vector<Part>{{{0, 0}, {0, 16}}}));

  end = {0, 6};
  PartConverter converter(pass, identity, output, 16, 16, *this, written);
  converter.convert({0, 0});
  converter.wait_for_disk();
  EXPECT_EQ(written.tally.records_written, 2);

  Committed found;
  EXPECT_EQ(resume(context, pass, identity, output, found).gaps,
            (std::vector<Part>{{{0, 6}, {0, 16}}}));
  EXPECT_EQ(found.shards, written.shards);
}

}  // namespace
}  // namespace tokenmill::test
